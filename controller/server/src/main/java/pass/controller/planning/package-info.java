/**
 * The capacity planner. The calibrator runs the engine, with a device's rules, on traffic of known
 * make-up, and fits each model of a packet's cost. A forecast applies the models to a device's
 * counters or to a capture, and a scale-out feeds their stage costs to the simulation.
 */
package pass.controller.planning;

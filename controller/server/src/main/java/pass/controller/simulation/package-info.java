/**
 * A discrete-event simulation of a device with many cores or cards. A {@link
 * pass.controller.simulation.Workload} is cut into a trace of jobs, which a simulation offers to
 * one scheduler for each {@link pass.controller.simulation.Strategy}. {@link
 * pass.controller.simulation.Study} compares them. All of it follows from its input and the seed.
 */
package pass.controller.simulation;

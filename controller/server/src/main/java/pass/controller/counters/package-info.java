/** What devices have counted: totals, a bounded history, and metrics. */
package pass.controller.counters;

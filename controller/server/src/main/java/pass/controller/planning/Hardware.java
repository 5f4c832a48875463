package pass.controller.planning;

import pass.controller.simulation.Cost;
import pass.controller.simulation.Stage;

/**
 * How a device differs from the one core that read a capture.
 *
 * @param speed of one of its cores, over that of the controller's
 * @param ioNanos what receiving and sending a packet costs it, on any core
 */
record Hardware(int cores, double speed, double ioNanos) {
  /** The top rate: until all cores are busy, or all that one stage can use. */
  double rate(Cost cost, double packets, double sharing) {
    Cost scaled = cost.times((cores > 1 ? sharing : 1) / speed);
    double seconds = (scaled.total() + packets * ioNanos * 1e-9) / cores;
    for (Stage stage : Stage.values()) {
      seconds = Math.max(seconds, scaled.in(stage) / stage.width(cores));
    }
    return packets / seconds;
  }
}

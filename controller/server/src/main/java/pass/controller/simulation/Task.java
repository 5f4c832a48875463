package pass.controller.simulation;

import org.jspecify.annotations.Nullable;

/** A job while it is in the device. */
final class Task {
  final Trace.Job job;

  /** Its place in the trace. */
  final int number;

  final double arrived;

  /** When the core that has it is done with it. */
  double due;

  /** Spread: the index of the stage that it is in, or waits for. */
  int step;

  /** Spread: the next of its flow, and whether an earlier one has yet to be put in order. */
  @Nullable Task follower;

  boolean isBehind;

  Task(Trace.Job job, int number, double arrived) {
    this.job = job;
    this.number = number;
    this.arrived = arrived;
  }
}

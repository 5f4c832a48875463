package pass.controller.simulation;

import java.util.List;

/**
 * Flows. Their times only decide how their packets are interleaved, so any unit will do.
 *
 * @param period what comes later than this comes that much earlier; infinite for a capture
 */
public record Workload(List<Flow> flows, double period) {
  /** The most of one flow that is inspected in one piece. */
  public static final int JOB_BYTES = 32 << 10;

  /** Its packets come evenly from its start to its end. */
  public record Flow(double start, double end, long packets, long bytes, Cost cost) {
    public long jobs() {
      return Math.max(1, Math.min(packets, (bytes + JOB_BYTES - 1) / JOB_BYTES));
    }

    public Flow startingAt(double time) {
      return new Flow(time, time + end - start, packets, bytes, cost);
    }

    public Flow costing(Cost other) {
      return new Flow(start, end, packets, bytes, other);
    }
  }

  /** For cores or cards that are so many times as fast. */
  public Workload atSpeed(double speed) {
    return new Workload(
        flows.stream().map(flow -> flow.costing(flow.cost.times(1 / speed))).toList(), period);
  }

  public long jobs() {
    return flows.stream().mapToLong(Flow::jobs).sum();
  }
}

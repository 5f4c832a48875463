package pass.controller.simulation;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Jobs in the order in which they come. Every strategy and size meets the same.
 *
 * @param flows how many there are, numbered from 0
 */
record Trace(List<Job> jobs, int flows) {
  /**
   * A run of one flow's packets.
   *
   * @param hash of its flow, and not negative
   * @param gap the time since the job before it, at a pace of 1
   */
  record Job(int flow, int hash, double packets, double bytes, Cost cost, double gap) {}

  private record Cut(double time, int flow) {}

  /** A workload of fewer jobs is looped, as the same flows. */
  static Trace of(Workload workload, Kind kind, int leastJobs, long seed) {
    var random = new SplittableRandom(seed);
    int[] hashes = random.ints(workload.flows().size(), 0, Integer.MAX_VALUE).toArray();
    List<Cut> cuts = cut(workload);
    List<Job> jobs = new ArrayList<>();
    do {
      for (Cut cut : cuts) {
        Workload.Flow flow = workload.flows().get(cut.flow);
        double part = 1.0 / flow.jobs();
        Cost usual = Cost.of(stage -> kind.stages.contains(stage) ? flow.cost().in(stage) : 0);
        // Most jobs leave few rules to confirm, and some leave many.
        double luck = exponential(random);
        Cost cost = Cost.of(stage -> usual.in(stage) * part * (stage == Stage.CONFIRM ? luck : 1));
        double gap = usual.total() * part * exponential(random);
        jobs.add(
            new Job(
                cut.flow, hashes[cut.flow], flow.packets() * part, flow.bytes() * part, cost, gap));
      }
    } while (jobs.size() < leastJobs && !cuts.isEmpty());
    return new Trace(jobs, hashes.length);
  }

  private static List<Cut> cut(Workload workload) {
    List<Cut> cuts = new ArrayList<>();
    for (int number = 0; number < workload.flows().size(); number++) {
      Workload.Flow flow = workload.flows().get(number);
      double step = (flow.end() - flow.start()) / flow.jobs();
      for (int i = 0; i < flow.jobs(); i++) {
        cuts.add(new Cut((flow.start() + i * step) % workload.period(), number));
      }
    }
    cuts.sort(Comparator.comparingDouble(Cut::time));
    return cuts;
  }

  /** With a mean of 1. StrictMath gives the same on every machine. */
  static double exponential(SplittableRandom random) {
    return -StrictMath.log(1 - random.nextDouble());
  }
}

package pass.controller.simulation;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Every strategy at every size, on one trace. */
public record Study(int jobs, List<Series> series, Gains gains) {
  public record Series(Strategy strategy, List<Point> points) {}

  /**
   * One strategy at one size. The first three figures are flat out, and the others under the load.
   *
   * @param lost the part of the bytes that found no room
   * @param reorderBytes the most that were inspected, and waited for an earlier job of their flow
   * @param heldBytes the most that were in the device
   */
  public record Point(
      int size,
      double bitsPerSecond,
      double packetsPerSecond,
      double utilisation,
      double p99Seconds,
      double lost,
      long reorderBytes,
      long heldBytes) {}

  /** Spreading's throughput over pinning's, as the mean of the sizes above 1. */
  public record Gains(double hash, double roundRobin, double leastLoaded, double mean) {}

  /** All strategies are offered the same: the part {@code load} of what spreading can carry. */
  public static Study of(
      Workload workload, Machine machine, List<Integer> sizes, double load, int jobs, long seed) {
    Trace trace = Trace.of(workload, machine.kind(), jobs, seed);
    double gaps = trace.jobs().stream().mapToDouble(Trace.Job::gap).sum();
    Map<Strategy, List<Point>> points = new EnumMap<>(Strategy.class);
    for (int size : sizes) {
      Machine sized = machine.withSize(size);
      Outcome spread = new Simulation(trace, sized, Strategy.SPREAD).flatOut();
      for (Strategy strategy : Strategy.values()) {
        Outcome top =
            strategy == Strategy.SPREAD ? spread : new Simulation(trace, sized, strategy).flatOut();
        Outcome loaded =
            new Simulation(trace, sized, strategy).paced(spread.seconds() / load / gaps);
        points.computeIfAbsent(strategy, unused -> new ArrayList<>()).add(point(size, top, loaded));
      }
    }
    List<Series> series =
        points.entrySet().stream().map(each -> new Series(each.getKey(), each.getValue())).toList();
    return new Study(trace.jobs().size(), series, gains(points));
  }

  /** How long spreading takes over the workload, once and flat out. */
  public static double seconds(Workload workload, Machine machine, long seed) {
    Trace trace = Trace.of(workload, machine.kind(), 0, seed);
    return new Simulation(trace, machine, Strategy.SPREAD).flatOut().seconds();
  }

  private static Point point(int size, Outcome top, Outcome loaded) {
    return new Point(
        size,
        8 * top.bytes() / top.seconds(),
        top.packets() / top.seconds(),
        top.busySeconds() / top.seconds() / size,
        loaded.p99Latency(),
        loaded.lostBytes() / (loaded.lostBytes() + loaded.bytes()),
        Math.round(loaded.reorderBytes()),
        Math.round(loaded.heldBytes()));
  }

  private static Gains gains(Map<Strategy, List<Point>> points) {
    List<Point> spread = points.get(Strategy.SPREAD);
    double hash = gain(spread, points.get(Strategy.HASH));
    double roundRobin = gain(spread, points.get(Strategy.ROUND_ROBIN));
    double leastLoaded = gain(spread, points.get(Strategy.LEAST_LOADED));
    return new Gains(hash, roundRobin, leastLoaded, (hash + roundRobin + leastLoaded) / 3);
  }

  private static double gain(List<Point> spread, List<Point> pinned) {
    return IntStream.range(0, spread.size())
        .filter(i -> spread.get(i).size > 1)
        .mapToDouble(i -> spread.get(i).bitsPerSecond / pinned.get(i).bitsPerSecond)
        .average()
        .orElse(1);
  }
}

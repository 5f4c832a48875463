package pass.controller.counters;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import pass.controller.protocol.Bodies;

/** What several reports add to each row. Sorted, so that replicas lock rows in the same order. */
final class Sums {
  static final long OPERATOR = 0;
  static final long ALL_DEVICES = 0;
  static final String NO_POLICY = "";

  /** Without tenant and policy, it counts the whole of the device's traffic. */
  record Total(long tenant, String policy, long device, String name) {}

  /** A tenant's over all devices, or a device's own. */
  record Point(long step, long tenant, long device, long time, String name) {}

  final SortedMap<Total, Long> totals =
      new TreeMap<>(
          Comparator.comparingLong(Total::tenant)
              .thenComparing(Total::policy)
              .thenComparingLong(Total::device)
              .thenComparing(Total::name));

  final SortedMap<Point, Long> points =
      new TreeMap<>(
          Comparator.comparingLong(Point::step)
              .thenComparingLong(Point::tenant)
              .thenComparingLong(Point::device)
              .thenComparingLong(Point::time)
              .thenComparing(Point::name));

  void add(Report report, UnaryOperator<String> naming, long now) {
    long claimed = report.deltas().time();
    long time = claimed <= 0 ? now : Math.min(claimed, now);
    for (Bodies.Growth row : report.deltas().counters()) {
      long tenant = row.tenant() == null ? OPERATOR : row.tenant();
      String policy = row.policy() == null ? NO_POLICY : storable(row.policy());
      Map<String, Long> growths = new HashMap<>();
      row.add().forEach((name, growth) -> growths.merge(naming.apply(name), growth, Sums::plus));
      if (report.isPlaced().test(tenant)) {
        add(tenant, policy, report.device(), time, growths);
      } else {
        add(
            OPERATOR,
            ("(tenant " + tenant + ") " + policy).strip(),
            report.device(),
            time,
            growths);
      }
    }
  }

  private void add(long tenant, String policy, long device, long time, Map<String, Long> growths) {
    growths.forEach(
        (name, growth) -> {
          totals.merge(new Total(tenant, policy, device, name), growth, Sums::plus);
          if (policy.equals(NO_POLICY)) {
            addPoints(tenant, ALL_DEVICES, time, name, growth);
          }
          if (policy.equals(NO_POLICY) && tenant == OPERATOR) {
            addPoints(tenant, device, time, name, growth);
          }
        });
  }

  private void addPoints(long tenant, long device, long time, String name, long growth) {
    for (Resolution each : Resolution.values()) {
      points.merge(
          new Point(each.step, tenant, device, each.startOf(time), name), growth, Sums::plus);
    }
  }

  /** Stops at the top, so that one absurd report cannot fail those that share its commit. */
  static long plus(long a, long b) {
    return a > Long.MAX_VALUE - b ? Long.MAX_VALUE : a + b;
  }

  private static String storable(String policy) {
    return policy.substring(0, Math.min(policy.length(), Bodies.NAME_LENGTH)).replace('\0', '?');
  }
}

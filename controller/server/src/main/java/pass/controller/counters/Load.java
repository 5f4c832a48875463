package pass.controller.counters;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pass.controller.protocol.Bodies;

/**
 * How hard a device works, by its latest report.
 *
 * @param time when that came; left out until one has
 * @param elephants its largest active flows, largest first
 */
record Load(
    @Nullable Instant time, List<Worker> workers, List<Table> tables, List<Elephant> elephants) {
  static final Load UNKNOWN = new Load(null, List.of(), List.of(), List.of());

  private static final Pattern TABLE = Pattern.compile("table\\.(.+)\\.used");

  /** {@code load} is the share of the time that it was busy, from 0 to 1. */
  record Worker(double load, long packets) {}

  record Table(String name, long used, long size) {}

  /** {@code source} opened it, and {@code seconds} is its age. */
  record Elephant(
      @Nullable String tenant,
      @Nullable String policy,
      int protocol,
      String source,
      int sourcePort,
      String destination,
      int destinationPort,
      long bytes,
      long packets,
      double seconds) {
    static Elephant of(Bodies.Elephant flow, LongFunction<String> tenantName) {
      return new Elephant(
          flow.tenant() == null ? null : tenantName.apply(flow.tenant()),
          flow.policy(),
          flow.protocol(),
          flow.source(),
          flow.sourcePort(),
          flow.destination(),
          flow.destinationPort(),
          flow.bytes(),
          flow.packets(),
          flow.seconds());
    }
  }

  static List<Worker> workers(Map<String, Double> gauges) {
    List<Worker> workers = new ArrayList<>();
    for (int n = 0; gauges.containsKey("worker." + n + ".load"); n++) {
      double load = Math.max(0, Math.min(1, gauges.get("worker." + n + ".load")));
      workers.add(
          new Worker(load, gauges.getOrDefault("worker." + n + ".packets", 0.0).longValue()));
    }
    return workers;
  }

  static List<Table> tables(Map<String, Double> gauges) {
    List<Table> tables = new ArrayList<>();
    new TreeMap<>(gauges)
        .forEach(
            (gauge, used) -> {
              Matcher name = TABLE.matcher(gauge);
              Double size = name.matches() ? gauges.get("table." + name.group(1) + ".size") : null;
              if (size != null && size >= 1) {
                tables.add(new Table(name.group(1), used.longValue(), size.longValue()));
              }
            });
    return tables;
  }
}

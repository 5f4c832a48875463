package pass.controller.counters;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

/** What one device has counted, for the planner. A {@code device} is an id. */
@Component
public final class DeviceTraffic {
  /** The growth of its totals in steps of {@code seconds}, less the steps without any. */
  public record Steps(long seconds, List<Map<String, Long>> growths) {}

  public static final int MOST_SECONDS = Math.toIntExact(Resolution.COARSE.kept);

  private final CounterQueries queries;

  DeviceTraffic(CounterQueries queries) {
    this.queries = queries;
  }

  public Steps ofTheLast(long device, long seconds) {
    Resolution resolution = Resolution.covering(seconds);
    long since = Instant.now().getEpochSecond() - seconds;
    var steps = queries.history(Sums.OPERATOR, device, resolution, since);
    return new Steps(resolution.step, steps.stream().map(CounterQueries.Step::counters).toList());
  }

  /** The counters of each policy of the tenant with this uid, or for 0 of the operator. */
  public Map<String, Map<String, Long>> byPolicy(long device, long tenant) {
    return queries.byPolicy(tenant, device);
  }

  /** One, until it has reported. */
  public int workers(long device) {
    return Math.max(1, queries.gauges(device).getOrDefault("workers", 1.0).intValue());
  }
}

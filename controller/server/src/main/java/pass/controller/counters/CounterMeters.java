package pass.controller.counters;

import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashSet;
import java.util.Set;
import org.springframework.stereotype.Component;

/** The devices' counters, as far as this replica has stored them, summed for Prometheus. */
@Component
final class CounterMeters {
  /** Agents choose the names, so they must not be able to add series without end. */
  private static final int MOST_NAMES = 200;

  private final MeterRegistry registry;
  private final Set<String> names = new HashSet<>();

  CounterMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  synchronized void add(Sums sums) {
    sums.totals.forEach(
        (total, growth) -> {
          if (total.tenant() == Sums.OPERATOR && total.policy().equals(Sums.NO_POLICY)) {
            registry
                .counter("pass.traffic", "counter", label(total.name()))
                .increment(growth.doubleValue());
          }
        });
  }

  private String label(String name) {
    if (names.size() < MOST_NAMES) {
      names.add(name);
    }
    return names.contains(name) ? name : CounterNames.OTHER;
  }
}

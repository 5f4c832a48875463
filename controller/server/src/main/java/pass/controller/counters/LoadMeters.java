package pass.controller.counters;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The worst of all devices, which is what an alarm needs, so that no label names a device. */
@Component
final class LoadMeters {
  private static final Duration RECENT = Duration.ofMinutes(1);

  private final Loads loads;

  LoadMeters(MeterRegistry registry, Loads loads) {
    this.loads = loads;
    Gauge.builder("pass.busiest.worker.ratio", () -> highest(LoadMeters::ofWorkers))
        .register(registry);
    Gauge.builder("pass.fullest.table.ratio", () -> highest(LoadMeters::ofTables))
        .register(registry);
  }

  private double highest(Function<Map<String, Double>, Stream<Double>> ratios) {
    return loads.recent(RECENT).stream().flatMap(ratios).max(Double::compare).orElse(0.0);
  }

  private static Stream<Double> ofWorkers(Map<String, Double> gauges) {
    return Load.workers(gauges).stream().map(Load.Worker::load);
  }

  private static Stream<Double> ofTables(Map<String, Double> gauges) {
    return Load.tables(gauges).stream().map(table -> (double) table.used() / table.size());
  }
}

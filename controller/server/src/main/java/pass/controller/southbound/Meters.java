package pass.controller.southbound;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.stereotype.Component;

/** No label names a device or a tenant, so the number of series does not grow with them. */
@Component
final class Meters {
  private final MeterRegistry registry;
  private final Counter deltas;
  private final Counter clears;
  private final Counter alerts;
  private final Counter unplaced;

  Meters(MeterRegistry registry) {
    this.registry = registry;
    deltas = registry.counter("pass.southbound.groups", "kind", "delta");
    clears = registry.counter("pass.southbound.groups", "kind", "clear");
    alerts = registry.counter("pass.southbound.alerts");
    unplaced = registry.counter("pass.southbound.unplaced.alerts");
  }

  void watch(Budget alertRoom) {
    registry.gauge("pass.southbound.alert.room.bytes", alertRoom, room -> (double) room.left());
  }

  void refused(String code) {
    registry.counter("pass.southbound.refusals", "code", code).increment();
  }

  void pushed(boolean everything) {
    (everything ? clears : deltas).increment();
  }

  void acknowledged(int count) {
    alerts.increment(count);
  }

  void unplaced() {
    unplaced.increment();
  }
}

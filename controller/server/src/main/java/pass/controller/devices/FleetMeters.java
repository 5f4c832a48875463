package pass.controller.devices;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;

/** How many devices are in each state, over all replicas. */
@Component
final class FleetMeters {
  private final MeterRegistry registry;
  private final Fleet fleet;

  FleetMeters(MeterRegistry registry, Fleet fleet, DesiredState desired) {
    this.registry = registry;
    this.fleet = fleet;
    gauge("enrolled", () -> fleet.all().size());
    gauge("connected", () -> count(Standing::connected));
    gauge("refusing", () -> count(device -> !device.progress().errors().isEmpty()));
    gauge("behind", () -> countBefore(desired.revision()));
  }

  private void gauge(String state, Supplier<Number> value) {
    Gauge.builder("pass.devices", value).tag("state", state).register(registry);
  }

  private long countBefore(long revision) {
    return count(device -> device.progress().applied() < revision);
  }

  private long count(Predicate<Standing> holds) {
    return fleet.all().stream().filter(holds).count();
  }
}

package pass.controller.desired;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.stereotype.Component;

@Component
final class RevisionMetric implements MeterBinder {
  private final DesiredState desired;

  RevisionMetric(DesiredState desired) {
    this.desired = desired;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("pass.desired.revision", desired::revision)
        .description("The revision of the desired state")
        .register(registry);
  }
}

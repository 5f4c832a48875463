package pass.controller.alerts;

import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.tenants.Tenants;
import pass.controller.web.Problem;

/** The one place that decides whose alerts a request is about. */
@Component
final class Choices {
  /** {@code tenant} is a uid or {@link News#EVERYONE}, and {@code where} includes it. */
  record Choice(long tenant, Where where) {}

  private final Tenants tenants;

  Choices(Tenants tenants) {
    this.tenants = tenants;
  }

  Choice of(Caller caller, Space space, Filter filter) {
    long tenant = space.isOperator() ? named(filter.tenant()) : space.uid();
    return new Choice(tenant, filter.narrow(Where.tenant(tenant).askedBy(caller.tenant())));
  }

  private long named(String name) {
    return name == null
        ? News.EVERYONE
        : tenants.named(name).orElseThrow(() -> Problem.notFound("tenant", name)).uid();
  }
}

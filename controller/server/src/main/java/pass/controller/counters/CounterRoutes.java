package pass.controller.counters;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Space;
import pass.controller.devices.Devices;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Counters")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class CounterRoutes {
  /**
   * Counters since the start.
   *
   * @param totals of the tenant's traffic; for the operator, of all traffic
   * @param tenants for the operator
   * @param gauges for the operator, of one device
   */
  record Counters(
      Map<String, Long> totals,
      Map<String, Map<String, Long>> policies,
      Map<String, Map<String, Long>> devices,
      @Nullable Map<String, Map<String, Long>> tenants,
      @Nullable Map<String, Double> gauges) {}

  /** Steps of {@code step} seconds, oldest first. One in which nothing grew is left out. */
  record CounterHistory(long step, List<CounterQueries.Step> steps) {}

  private final CounterQueries queries;
  private final Devices devices;

  CounterRoutes(CounterQueries queries, Devices devices) {
    this.queries = queries;
    this.devices = devices;
  }

  @GetMapping("/counters")
  @Operation(summary = "Show packets, bytes and drops by reason, for each policy and device")
  Counters getCounters(
      Space space,
      @Parameter(description = "For the operator: only this one") @RequestParam(required = false)
          @Nullable String device) {
    long id = idOf(space, device);
    var policies = queries.byPolicy(space.uid(), id);
    var totals = policies.remove(Sums.NO_POLICY);
    return new Counters(
        totals == null ? Map.of() : totals,
        policies,
        queries.byDevice(space.uid(), id),
        space.isOperator() ? queries.byTenant(id) : null,
        device == null ? null : queries.gauges(id));
  }

  @GetMapping("/counters/history")
  @Operation(summary = "Show how the totals grew over time")
  CounterHistory getCounterHistory(
      Space space,
      @Parameter(description = "For the operator: only this one") @RequestParam(required = false)
          @Nullable String device,
      @Parameter(description = "How far back to go") @RequestParam(defaultValue = "3600")
          long seconds) {
    if (seconds < 1 || seconds > Resolution.COARSE.kept) {
      throw Problem.badRequest("seconds is a number from 1 to " + Resolution.COARSE.kept);
    }
    Resolution resolution = Resolution.covering(seconds);
    long since = Instant.now().getEpochSecond() - seconds;
    return new CounterHistory(
        resolution.step, queries.history(space.uid(), idOf(space, device), resolution, since));
  }

  private long idOf(Space space, @Nullable String device) {
    if (device == null) {
      return Sums.ALL_DEVICES;
    }
    if (!space.isOperator()) {
      throw Problem.badRequest("device is only for /operator; a tenant's counters list them all");
    }
    return devices.idOf(device).orElseThrow(() -> Problem.notFound("device", device));
  }
}

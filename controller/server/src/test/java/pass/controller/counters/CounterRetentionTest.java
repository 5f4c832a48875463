package pass.controller.counters;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.protocol.Bodies;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

class CounterRetentionTest {
  private static final long TENANT = 1L << 40;
  private static final long DEVICE = 1L << 30;

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void historyAndIdlePoliciesAgeOutWhileTotalsStay(Vendor vendor) throws Exception {
    TestController controller = TestController.shared(vendor);
    CounterQueries queries = controller.bean(CounterQueries.class);
    CounterRetention retention = controller.bean(CounterRetention.class);
    long now = Instant.now().getEpochSecond();
    var rows =
        List.of(
            new Bodies.Growth(TENANT, null, Map.of("packets", 3L)),
            new Bodies.Growth(TENANT, "web", Map.of("packets", 3L)));
    var report = new Report(DEVICE, "s", new Bodies.Deltas(1, now, rows, Map.of()), uid -> true);
    controller.bean(CounterStore.class).add(report).get();

    retention.prune(now + Duration.ofHours(2).toSeconds());
    assertThat(queries.history(TENANT, Sums.ALL_DEVICES, Resolution.FINE, 0)).isEmpty();
    assertThat(queries.history(TENANT, Sums.ALL_DEVICES, Resolution.COARSE, 0)).hasSize(1);
    assertThat(queries.byPolicy(TENANT, DEVICE)).containsOnlyKeys(Sums.NO_POLICY, "web");

    retention.prune(now + Duration.ofDays(31).toSeconds());
    assertThat(queries.history(TENANT, Sums.ALL_DEVICES, Resolution.COARSE, 0)).isEmpty();
    assertThat(queries.byPolicy(TENANT, DEVICE)).containsOnlyKeys(Sums.NO_POLICY);
  }
}

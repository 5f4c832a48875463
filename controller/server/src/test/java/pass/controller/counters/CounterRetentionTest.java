package pass.controller.counters;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.devices.Devices;
import pass.controller.protocol.Bodies;
import pass.controller.store.Transactions;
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

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void aDeviceKeepsOnlyItsLatestSpoolForLong(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    CounterTables tables = controller.bean(CounterTables.class);
    controller.operator().post("/devices", "{name: respooled}").expect(201);
    long device = controller.bean(Devices.class).idOf("respooled").orElseThrow();
    var deltas = new Bodies.Deltas(7, 0, List.of(), Map.of());
    tables.advance(new Report(device, "left", deltas, uid -> true), 1);
    tables.advance(new Report(device, "latest", deltas, uid -> true), 2);

    controller.bean(CounterRetention.class).prune();

    assertThat(tables.lastNumber(device, "left")).isZero();
    assertThat(tables.lastNumber(device, "latest")).isEqualTo(7);
    controller.operator().delete("/devices/respooled");
  }

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void namesPastTheLimitAreCountedTogetherAlsoAfterARestart(Vendor vendor) throws Exception {
    TestController controller = TestController.shared(vendor);
    long tenant = TENANT + 1;
    // The names of a device that does not exist may be pruned at any moment.
    controller.operator().post("/devices", "{name: wordy}").expect(201);
    long device = controller.bean(Devices.class).idOf("wordy").orElseThrow();
    Report last = null;
    for (int number = 1; number <= 3; number++) {
      String prefix = "report" + number + ".";
      Map<String, Long> growth =
          IntStream.range(0, 600).boxed().collect(Collectors.toMap(n -> prefix + n, n -> 1L));
      var rows = List.of(new Bodies.Growth(tenant, "web", growth));
      last = new Report(device, "s", new Bodies.Deltas(number, 0, rows, Map.of()), uid -> true);
      controller.bean(CounterStore.class).add(last).get();
    }

    assertThat(controller.bean(CounterQueries.class).byPolicy(tenant, device).get("web"))
        .hasSize(CounterNames.MOST_OF_DEVICE + 1)
        .containsEntry(CounterNames.OTHER, 800L);
    var restarted =
        new CounterNames(controller.bean(JdbcClient.class), controller.bean(Transactions.class));
    assertThat(List.of("report1.0", "report3.0").stream().map(restarted.admit(last)))
        .containsExactly("report1.0", CounterNames.OTHER);
    controller.operator().delete("/devices/wordy");
  }
}

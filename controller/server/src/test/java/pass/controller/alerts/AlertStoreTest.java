package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static pass.controller.alerts.Events.batch;
import static pass.controller.alerts.Events.event;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.RowMapper;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class AlertStoreTest {
  private static final AtomicLong TENANTS = new AtomicLong(1_000_000);

  private final String spool = Hashes.randomHex(8);
  private final long tenant = TENANTS.incrementAndGet();

  private List<JsonNode> stored(TestController controller) {
    return controller
        .bean(Queries.class)
        .asStored(Where.tenant(tenant), 0, Long.MAX_VALUE, 9999)
        .alerts()
        .stream()
        .map(found -> Json.parse(found.json()))
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void whatIsSentAgainIsStoredOnce(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    AlertStore store = controller.bean(AlertStore.class);

    assertThat(store.stored("edge", spool)).isZero();
    assertThat(store.add("edge", spool, batch(tenant, 1, 3)).join()).isEqualTo(3);
    assertThat(store.add("edge", spool, batch(tenant, 2, 5)).join()).isEqualTo(5);
    assertThat(store.add("edge", spool, batch(tenant, 1, 2)).join()).isEqualTo(5);
    assertThat(store.add("edge", spool, List.of()).join()).isEqualTo(5);
    assertThat(store.add("other", spool, batch(tenant, 1, 1)).join()).isEqualTo(1);

    assertThat(store.stored("edge", spool)).isEqualTo(5);
    assertThat(Events.sids(Json.tree(stored(controller)))).containsExactly(1L, 2L, 3L, 4L, 5L, 1L);
  }

  @ParameterizedTest
  @EnumSource
  void manyDevicesShareOneCommitAndNoneIsDoubledInIt(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    AlertStore store = controller.bean(AlertStore.class);
    Timer commits = controller.bean(MeterRegistry.class).timer("pass.alerts.commit");
    long before = commits.count();

    // While this write lasts, no commit can end.
    var receipts =
        controller
            .bean(AlertDatabase.class)
            .write(
                sql ->
                    IntStream.range(0, 600)
                        .mapToObj(n -> store.add("edge-" + n / 2, spool, batch(tenant, 1, 2)))
                        .toList());

    assertThat(receipts).allMatch(receipt -> receipt.join() == 2);
    assertThat(stored(controller)).hasSize(600);
    assertThat(commits.count() - before).isLessThanOrEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void aCommitThatFailsLeavesNeitherAlertsNorTheirNumber(Vendor vendor) {
    try (TestController controller = TestController.start(vendor)) {
      AlertStore store = controller.bean(AlertStore.class);
      AlertDatabase database = controller.bean(AlertDatabase.class);
      database.write(sql -> sql.sql("CREATE UNIQUE INDEX trap ON alert (sid)").update());
      var twins = List.of(new Alert(1, tenant, event(7)), new Alert(2, tenant, event(7)));

      assertThatThrownBy(() -> store.add("edge", spool, twins).join())
          .hasMessageContaining("cannot");
      assertThat(store.stored("edge", spool)).isZero();
      assertThat(stored(controller)).isEmpty();

      database.write(sql -> sql.sql("DROP INDEX trap").update());
      assertThat(store.add("edge", spool, twins).join()).isEqualTo(2);
      assertThat(stored(controller)).map(event -> event.get("id").asInt()).containsExactly(1, 2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void noOddRecordJamsItsDevice(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    ObjectNode strange = event(1).put("src_ip", "gateway").put("src_port", 1e99).put("id", "mine");
    strange.withObject("alert").put("signature", "zero \0 half \ud800 whole \ud83d\ude00");
    strange.withObject("pass").put("policy", "\0");
    new Events(controller, "edge")
        .send(
            tenant,
            strange,
            event(2).put("timestamp", "yesterday"),
            event(3).put("timestamp", "+999999999-01-01T00:00:00Z"),
            event(4).put("payload", "x".repeat(Row.MOST_EVENT)),
            Json.object().put("alert", 5),
            Json.parse("[6]"));

    List<JsonNode> events = stored(controller);
    assertThat(events).hasSize(6).allMatch(event -> event.get("host").asString().equals("edge"));
    assertThat(events.get(0).at("/alert/signature").asString())
        .isEqualTo("zero \0 half \ufffd whole \ud83d\ude00");
    assertThat(events.get(1).get("timestamp").asString()).isEqualTo("yesterday");
    assertThat(events.get(3).at("/pass/cut_from").asInt()).isGreaterThan(Row.MOST_EVENT);
    assertThat(events.get(3).at("/alert/signature_id").asInt()).isEqualTo(4);
    assertThat(events.get(5).at("/record/0").asInt()).isEqualTo(6);
    assertThat(controller.operator().get("//actuator/prometheus").text())
        .contains("pass_alerts_odd_total{reason=\"too_large\"}");
  }

  @ParameterizedTest
  @EnumSource
  void aQueryThatRunsOnIsStopped(Vendor vendor) {
    var scans =
        new Scans(
            TestController.shared(vendor).bean(AlertDatabase.class), 1, 1, Duration.ofSeconds(1));
    String endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";

    assertThatThrownBy(() -> scans.run(0, endless, List.of(), (row, n) -> n))
        .hasMessageContaining("took over 1 s");
    // On a busy machine even this may take a second.
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(
            () -> scans.run(0, "SELECT 7", List.of(), (row, n) -> row.getInt(1)),
            List.of(7)::equals);
  }

  @Test
  void aTenantsQueriesWaitForItsOwnAndLeaveConnectionsToOthers() throws Exception {
    AlertDatabase database = TestController.shared(Vendor.SQLITE).bean(AlertDatabase.class);
    var scans = new Scans(database, 2, 1, Duration.ofMinutes(1));
    var running = new AtomicInteger();
    var end = new CompletableFuture<Integer>();
    RowMapper<Integer> stuck = (row, n) -> running.incrementAndGet() + end.join();
    List<Thread> greedy =
        Stream.generate(() -> new Thread(() -> scans.run(1, "SELECT 1", List.of(), stuck)))
            .limit(3)
            .toList();
    greedy.forEach(Thread::start);
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  running.get() > 0
                      && greedy.stream().allMatch(each -> each.getState() == Thread.State.WAITING));

      assertThat(running).hasValue(1);
      assertThat(scans.run(2, "SELECT 7", List.of(), (row, n) -> row.getInt(1))).containsExactly(7);
    } finally {
      end.complete(0);
    }
    for (Thread each : greedy) {
      each.join();
    }
    assertThat(running).hasValue(3);
  }
}

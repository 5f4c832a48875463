package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Bodies.Growth;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenant;
import tools.jackson.databind.JsonNode;

@ParameterizedClass
@EnumSource(Vendor.class)
class CountersTest {
  private final Api api;
  private final Desk desk;
  private final TestDevice device;
  private final Tenant tenant;
  private final Peer peer;
  private final long now = Instant.now().getEpochSecond();

  CountersTest(Vendor vendor) throws Exception {
    TestController controller = Sites.on(vendor);
    api = controller.operator();
    desk = new Desk(controller);
    device = TestDevice.enrol(controller);
    tenant = desk.tenantOn(device.name());
    peer = device.connect();
  }

  @AfterEach
  void leave() throws Exception {
    peer.close();
    device.close();
  }

  @Test
  void deltasThatComeAgainCountOnce() throws Exception {
    Growth[] rows = {
      new Growth(null, null, Map.of("packets", 30L)),
      new Growth(tenant.uid(), null, Map.of("packets", 20L, "drop.rule", 2L)),
      new Growth(tenant.uid(), "web", Map.of("packets", 10L))
    };
    report(peer, 1, now, rows);
    try (Peer again = device.hello(0)) {
      assertThat(again.next().as(Bodies.Welcome.class).counted()).isEqualTo(1);
      report(again, 1, now, rows);
      report(again, 2, now, rows);
    }
    Reply own = tenants("/counters");
    assertThat(own.at("/totals/drop.rule")).isEqualTo("4");
    assertThat(own.at("/policies/web/packets")).isEqualTo("20");
    assertThat(own.at("/devices/" + device.name() + "/packets")).isEqualTo("40");
    assertThat(own.json().propertyNames()).containsExactly("totals", "policies", "devices");
    assertThat(operators().at("/totals/packets")).isEqualTo("60");
    assertThat(operators().at("/tenants/" + tenant.name() + "/packets")).isEqualTo("40");
    assertThat(operators().at("/gauges/flows")).isEqualTo("5.0");
  }

  @Test
  void aTenantThatIsNotOnTheDeviceIsFiledUnderTheOperator() throws Exception {
    Tenant foreign = desk.tenantOn("another");
    report(peer, 1, now, new Growth(foreign.uid(), null, Map.of("packets", 7L)));
    assertThat(api.get("/tenants/" + foreign.name() + "/counters").json().get("totals")).isEmpty();
    assertThat(operators().at("/policies/(tenant " + foreign.uid() + ")/packets")).isEqualTo("7");
    assertThat(operators().json().get("totals")).isEmpty();
  }

  @Test
  void historyGoesByTheDevicesTimeButNotIntoTheFuture() throws Exception {
    report(peer, 1, now - 7200, new Growth(tenant.uid(), null, Map.of("packets", 1L)));
    report(peer, 2, now - 600, new Growth(tenant.uid(), null, Map.of("packets", 2L)));
    report(peer, 3, Long.MAX_VALUE, new Growth(tenant.uid(), null, Map.of("packets", 4L)));
    assertThat(packets(tenants("/counters/history"))).containsExactly(2L, 4L);
    assertThat(packets(tenants("/counters/history?seconds=86400"))).startsWith(1L);
    api.get("/operator/counters/history?seconds=0").expect(400);
  }

  @Test
  void absurdReportsNeitherOverflowNorAddMetricsWithoutEnd() throws Exception {
    Map<String, Long> many =
        IntStream.range(0, 300).boxed().collect(Collectors.toMap(n -> "odd." + n, n -> 1L));
    var huge = new Growth(tenant.uid(), "a\0b", Map.of("bytes", Long.MAX_VALUE));
    report(peer, 1, now, huge, huge);
    report(peer, 2, now, huge, new Growth(null, null, many));
    assertThat(tenants("/counters").at("/policies/a?b/bytes")).isEqualTo("" + Long.MAX_VALUE);
    String metrics = api.get("//actuator/prometheus").expect(200).text();
    assertThat(metrics.lines().filter(line -> line.startsWith("pass_traffic_total"))).hasSize(201);
    Desk.eventually(
        () ->
            api.get("//actuator/prometheus")
                .text()
                .contains("pass_devices{state=\"connected\"} 1.0"));
  }

  @Test
  void theLoadIsThatOfTheLatestReport() throws Exception {
    assertThat(api.get(device.path("/load")).expect(200).json().has("time")).isFalse();
    Map<String, Double> gauges =
        Map.of(
            "worker.0.load", 0.25,
            "worker.1.load", 1.02,
            "worker.1.packets", 7.0,
            "table.flows.used", 30.0,
            "table.flows.size", 40.0,
            "table.unbounded.used", 1.0);
    var flow =
        new Bodies.Elephant(tenant.uid(), "web", 6, "192.0.2.1", 4000, "10.1.0.2", 80, 5, 1, 2);
    peer.send(Message.DELTAS, new Bodies.Deltas(1, now, List.of(), gauges, List.of(flow)));
    peer.expect(Message.COUNTED);

    Reply load = api.get(device.path("/load")).expect(200);
    assertThat(load.json().findValuesAsString("load")).containsExactly("0.25", "1.0");
    assertThat(load.at("/workers/1/packets")).isEqualTo("7");
    assertThat(load.json().get("tables"))
        .hasToString("[{\"name\":\"flows\",\"used\":30,\"size\":40}]");
    assertThat(load.at("/elephants/0/tenant")).isEqualTo(tenant.name());
    assertThat(api.get("//actuator/prometheus").text())
        .contains("pass_busiest_worker_ratio 1.0", "pass_fullest_table_ratio 0.75");

    report(peer, 2, now);
    assertThat(api.get(device.path("/load")).json().get("elephants")).isEmpty();
  }

  private static void report(Peer peer, long number, long time, Growth... rows) throws Exception {
    peer.send(Message.DELTAS, new Bodies.Deltas(number, time, List.of(rows), Map.of("flows", 5.0)));
    assertThat(peer.expect(Message.COUNTED).as(Bodies.Receipt.class).number()).isEqualTo(number);
  }

  private Reply tenants(String rest) {
    return api.get("/tenants/" + tenant.name() + rest).expect(200);
  }

  private Reply operators() {
    return api.get("/operator/counters?device=" + device.name()).expect(200);
  }

  private static List<Long> packets(Reply history) {
    return history.json().findValues("packets").stream().map(JsonNode::asLong).toList();
  }
}

package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;
import static pass.controller.southbound.Desk.assertRefused;
import static pass.controller.southbound.Desk.eventually;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Events;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenant;
import pass.controller.web.Json;

class AlertsTest {
  // Not what is left at the start of a test: the one before may still hold some.
  private static final long WHOLE_BUDGET = 64 << 20;

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void alertsAreStoredOnceAndOnlyForTenantsOfTheDevice(Vendor vendor) throws Exception {
    TestController controller = Sites.on(vendor);
    var desk = new Desk(controller);
    try (var device = TestDevice.enrol(controller)) {
      Tenant own = desk.tenantOn(device.name());
      Tenant foreign = desk.tenantOn("another");
      try (Peer peer = device.connect()) {
        peer.send(Message.ALERTS, alerts(own.uid(), 1, 2));
        peer.send(Message.ALERTS, alerts(foreign.uid(), 3));
        assertThat(List.of(stored(peer), stored(peer))).containsExactly(2L, 3L);
      }
      try (Peer peer = device.hello(0)) {
        assertThat(peer.next().as(Bodies.Welcome.class).stored()).isEqualTo(3);
        peer.send(Message.ALERTS, alerts(own.uid(), 2, 3, 7));
        assertThat(stored(peer)).isEqualTo(7);
      }
      assertThat(found(device, "/tenants/" + own.name())).containsExactlyInAnyOrder(1L, 2L, 7L);
      assertThat(found(device, "/tenants/" + foreign.name())).isEmpty();
      assertThat(found(device, "/operator")).containsExactlyInAnyOrder(1L, 2L, 3L, 7L);
    }
  }

  @Test
  void withoutRoomAlertsWaitWhilePoliciesStillGoOut() throws Exception {
    TestController controller = Sites.on(Vendor.SQLITE);
    Budget budget = controller.bean(AlertIntake.class).budget();
    try (var device = TestDevice.enrol(controller);
        Peer peer = device.connect()) {
      assertThat(budget.take(Integer.MAX_VALUE, () -> {})).isTrue();
      try {
        for (int number = 1; number <= 4; number++) {
          peer.send(Message.ALERTS, alerts(0, number));
        }
        new Desk(controller).tenantOn(device.name());
        peer.nextGroup();
        assertThat(found(device, "/operator")).isEmpty();
      } finally {
        budget.giveBack(Integer.MAX_VALUE);
      }
      for (int number = 1; number <= 4; number++) {
        assertThat(stored(peer)).isEqualTo(number);
      }
    }
    eventually(() -> budget.left() == WHOLE_BUDGET);
  }

  @Test
  void aFaultyAgentIsRefusedAndKeepsNoneOfTheBudget() throws Exception {
    TestController controller = Sites.on(Vendor.SQLITE);
    Budget budget = controller.bean(AlertIntake.class).budget();
    try (var device = TestDevice.enrol(controller)) {
      try (Peer peer = device.connect()) {
        peer.send(Message.ALERTS, Map.of("alerts", "none"));
        assertRefused("malformed", () -> stored(peer));
      }
      try (Peer peer = device.connect()) {
        peer.sendAtOnce(8, Message.ALERTS, alerts(0, 1));
        assertRefused("malformed", peer::nextGroup);
      }
    }
    eventually(() -> budget.left() == WHOLE_BUDGET);
  }

  private static Bodies.Alerts alerts(long tenant, long... numbers) {
    return new Bodies.Alerts(
        LongStream.of(numbers)
            .mapToObj(n -> new Bodies.Alert(n, tenant, Json.parse(Events.alert(0, n))))
            .toList());
  }

  private static long stored(Peer peer) throws Exception {
    return peer.expect(Message.STORED).as(Bodies.Receipt.class).number();
  }

  private static List<Long> found(TestDevice device, String space) {
    var reply = device.controller().operator().get(space + "/alerts?device=" + device.name());
    return reply
        .expect(200)
        .json()
        .get("items")
        .valueStream()
        .map(event -> event.get("flow_id").asLong())
        .toList();
  }
}

package pass.controller.policies;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import pass.controller.protocol.Bodies;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.store.Database;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

class WaitTest {
  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final TestTenant acme = controller.newTenant();

  @Test
  void aWaitEndsWhenTheDeviceHasAppliedAndHoldsNoConnection() throws Exception {
    try (TestDevice device = TestDevice.enrol(controller);
        Peer peer = device.connect()) {
      var reply = CompletableFuture.supplyAsync(() -> put("?wait=120"));
      peer.awaitBytes();
      var pool = ((HikariDataSource) controller.bean(Database.class).pool()).getHikariPoolMXBean();
      await().atMost(Duration.ofMinutes(1)).until(() -> pool.getActiveConnections() == 0);
      assertThat(acme.viewer().get(acme.path("/status")).at("/live")).isEqualTo("false");
      assertThat(reply).isNotDone();

      peer.applyNextGroup();

      reply.get().expect(201);
      assertThat(acme.viewer().get(acme.path("/status")).at("/live")).isEqualTo("true");
    }
  }

  @Test
  void aRefusalOrATimeoutSaysThatTheChangeIsAcceptedButNotLive() throws Exception {
    try (TestDevice device = TestDevice.enrol(controller);
        Peer peer = device.connect()) {
      Reply late = put("?wait=0").expect(504);
      assertThat(late.at("/detail")).contains("accepted", "not live", device.name());
      acme.admin().get(acme.path("/policies/web")).expect(200);

      peer.applyNextGroup(new Bodies.Note(acme.name(), "no such function"));

      Reply refused = put("?wait=120").expect(502);
      assertThat(refused.at("/detail")).contains("no such function");
      assertThat(refused.revision()).isEqualTo(late.revision());
    }
  }

  @Test
  void aWaitWithNoDeviceSaysSo() {
    controller.operator().patch(acme.path(""), "devices: []").expect(200);

    assertThat(put("?wait").expect(201).at("/warnings/0/detail")).contains("no enrolled device");
  }

  private Reply put(String query) {
    return acme.admin().put(acme.path("/policies/web" + query), "chain: [sfw]");
  }
}

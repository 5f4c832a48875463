package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;
import static pass.controller.southbound.Desk.PATIENCE;
import static pass.controller.southbound.Desk.eventually;
import static pass.controller.southbound.Desk.told;

import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.desired.ObjectType;
import pass.controller.desired.Rollout.DeviceStatus;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Frame;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Api;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenant;

@ParameterizedClass
@EnumSource(Vendor.class)
class RolloutTest {
  private final TestController controller;
  private final Desk desk;
  private final TestDevice device;
  private final Tenant tenant;
  private final Peer peer;

  RolloutTest(Vendor vendor) throws Exception {
    controller = Sites.on(vendor);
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
  void aWaitEndsOnlyOnceTheDeviceHasAppliedThatRevision() throws Exception {
    long first = desk.putPolicy(tenant, "web");
    assertThat(told(peer.applyNextGroup())).containsExactly("put policy web");
    long second = desk.putPolicy(tenant, "mail");
    assertThat(applied(first, PATIENCE)).isEqualTo(first);
    assertThat(applied(second, Duration.ofMillis(50))).isEqualTo(first);
    var waiting = CompletableFuture.supplyAsync(() -> applied(second, PATIENCE));
    peer.applyNextGroup();
    assertThat(waiting.get()).isEqualTo(second);
  }

  @Test
  void aRevisionThatWasNotSentCannotBeClaimed() throws Exception {
    long revision = desk.putPolicy(tenant, "web");
    peer.applyNextGroup();
    peer.send(Message.APPLIED, new Bodies.Applied(revision + 1, List.of(), List.of()));
    peer.send(Message.FETCH, new Bodies.Digest("0".repeat(64)));
    peer.expect(Message.MISSING);
    assertThat(applied(revision, PATIENCE)).isEqualTo(revision);
  }

  @Test
  void aPolicyTravelsInOneRecordOfAtMost400Bytes() throws Exception {
    desk.put(
        ObjectType.POLICY,
        tenant,
        "web",
        """
        {"tenant": "acme", "priority": 100, "onFailure": "closed",
         "match": {"protocol": "tcp", "source": "any", "destination": "10.1.0.0/24",
                   "destinationPorts": [80, 443, "8000-8099"]},
         "chain": [{"function": "sfw"}, {"function": "ids", "mode": "inline", "ruleSet": "et-open",
                    "categories": ["web_server", "exploit"], "dropFrom": "major"}]}""");
    assertThat(peer.sizeOfNextRecord()).isBetween(200, 400);
  }

  @Test
  void aTenantSeesOnlyItsOwnErrorsAndDevices() throws Exception {
    Tenant neighbour = desk.tenantOn(device.name());
    peer.applyNextGroup();
    Tenant elsewhere = desk.tenantOn("another");
    assertThat(told(peer.applyNextGroup())).containsExactly("keep");
    long revision = desk.putPolicy(tenant, "web");
    peer.applyNextGroup(
        new Bodies.Note(tenant.name(), "too many entries"), new Bodies.Note(null, "no such set"));
    assertThat(desk.rollout().await(revision, tenant.uid(), PATIENCE))
        .containsExactly(
            new DeviceStatus(
                device.name(), true, revision, List.of("too many entries"), List.of()));
    assertThat(desk.rollout().status(neighbour.uid()).get(0).errors()).isEmpty();
    assertThat(desk.rollout().status(0).get(0).errors()).containsExactly("no such set");
    assertThat(desk.rollout().status(neighbour.uid()).get(0).warnings()).isEmpty();
    assertThat(desk.rollout().status(0).get(0).warnings())
        .singleElement()
        .asString()
        .contains(tenant.name(), "too many entries");
    assertThat(desk.rollout().status(elsewhere.uid())).isEmpty();
    assertThat(controller.operator().get(device.path("")).at("/errors/0/tenant"))
        .isEqualTo(tenant.name());
  }

  @Test
  void aTenantArrivesWholeAndLeavesWithItsRules() throws Exception {
    Tenant mover = desk.tenantOn("another");
    peer.applyNextGroup();
    desk.putPolicy(mover, "web");
    assertThat(told(peer.applyNextGroup())).containsExactly("keep");
    desk.place(mover, List.of(device.name()));
    assertThat(told(peer.applyNextGroup()))
        .containsExactly("put tenant " + mover.name(), "put policy web");
    desk.place(mover, List.of());
    assertThat(told(peer.applyNextGroup()))
        .containsExactly("delete tenant " + mover.name(), "delete rule_set tenant." + mover.uid());
  }

  @Test
  void anAgentThatComesBackGetsWhatItMissed() throws Exception {
    long had = desk.putPolicy(tenant, "old");
    peer.applyNextGroup();
    hangUp();
    desk.delete(ObjectType.POLICY, tenant, "old");
    controller.bean(Follower.class).reach(desk.putPolicy(tenant, "new"));
    try (Peer again = device.hello(had)) {
      assertThat(told(again.nextGroup())).containsExactly("delete policy old", "put policy new");
    }
    try (Peer again = device.hello("another history", had)) {
      assertThat(told(again.nextGroup()))
          .containsExactly(
              "clear", "put settings", "put tenant " + tenant.name(), "put policy new");
      assertThat(desk.rollout().status(tenant.uid()).get(0).applied()).isZero();
    }
  }

  @Test
  void afterARestoreTheSameNumberIsNotTakenForTheSameRevision() throws Exception {
    long revision = desk.putPolicy(tenant, "web");
    peer.applyNextGroup();
    hangUp();
    JdbcClient jdbc = controller.bean(JdbcClient.class);
    eventually(
        () -> jdbc.sql("UPDATE devices SET applied = 1 WHERE replica IS NULL").update() == 1);
    try (Peer again = device.hello(revision)) {
      assertThat(told(again.nextGroup())).startsWith("clear");
    }
  }

  @Test
  void changesForAnAgentThatDoesNotReadAreJoined() throws Exception {
    var random = new Random(1);
    byte[] noise = new byte[100_000];
    long last = 0;
    for (int change = 0; change < 120; change++) {
      random.nextBytes(noise);
      String members = "{\"noise\":\"" + HexFormat.of().formatHex(noise) + "\"}";
      last = desk.put(ObjectType.POLICY, tenant, "large", members);
    }
    int groups = 1;
    while (peer.nextGroup().get(0).group().id() != last) {
      groups++;
    }
    assertThat(groups).isLessThan(100);
    desk.delete(ObjectType.POLICY, tenant, "large");
  }

  @Test
  void aFunctionIsSetOnOneDeviceOnly() throws Exception {
    Api api = controller.operator();
    String path = device.path("/functions/dlp");
    try (var other = TestDevice.enrol(controller);
        Peer otherPeer = other.connect()) {
      api.put(path + "?dryRun", "{running: false}").expect(200);
      api.get(path).expect(404);
      var reply =
          CompletableFuture.supplyAsync(
              () -> api.put(path + "?wait=120", "{running: false, config: {level: high}}"));
      List<Frame> group = peer.applyNextGroup();
      assertThat(group.get(0).body())
          .isEqualTo("{\"name\":\"dlp\",\"running\":false,\"config\":{\"level\":\"high\"}}");
      assertThat(reply.get().expect(200).revision()).isEqualTo(group.get(0).group().id());
      assertThat(told(otherPeer.nextGroup())).containsExactly("keep");
    }
    peer.send(
        Message.STATES, new Bodies.States(Map.of("dlp", new Bodies.FunctionState("down", 2))));
    eventually(() -> api.get(device.path("")).at("/functions/dlp/restarts").equals("2"));
    api.with("If-Match", "\"stale\"").put(path, "{}").expect(412);
    api.delete(path + "?wait=0").expect(504);
    assertThat(told(peer.nextGroup())).containsExactly("delete function dlp");
  }

  @Test
  void aFunctionsSettingThatIsRefusedIsNotLive() throws Exception {
    var reply =
        CompletableFuture.supplyAsync(
            () ->
                controller
                    .operator()
                    .put(device.path("/functions/dlp?wait=120"), "{config: {a: b}}"));
    peer.applyNextGroup(new Bodies.Note(null, "the config is too large"));
    assertThat(reply.get().expect(502).at("/detail")).contains("the config is too large");
  }

  @Test
  void aNamesakeInheritsNoFunctionSettings() throws Exception {
    controller.operator().put(device.path("/functions/dlp"), "{running: false}").expect(200);
    device.close();
    try (var namesake = TestDevice.enrol(controller, device.name());
        Peer again = namesake.hello(0)) {
      assertThat(told(again.nextGroup()))
          .containsExactly("clear", "put settings", "put tenant " + tenant.name());
    }
  }

  private long applied(long revision, Duration timeout) {
    return desk.rollout().await(revision, tenant.uid(), timeout).get(0).applied();
  }

  private void hangUp() throws Exception {
    applied(desk.desired().revision(), PATIENCE);
    peer.close();
    eventually(() -> !desk.rollout().status(tenant.uid()).get(0).connected());
  }
}

package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import pass.controller.desired.ObjectType;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Frame;
import pass.controller.protocol.Message;
import pass.controller.rulesets.RuleFile;
import pass.controller.rulesets.StoredText;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenant;

class RuleTextTest {
  private final TestController controller = Sites.on(Vendor.SQLITE);
  private final Desk desk = new Desk(controller);

  @Test
  void aDeviceGetsTheRulesOfItsOwnTenantsOnly() throws Exception {
    try (var device = TestDevice.enrol(controller);
        var other = TestDevice.enrol(controller)) {
      byte[] text = noise(200_000);
      var request =
          giveRules(
              desk.tenantOn(device.name()),
              new RuleFile("empty.rules", new byte[0]),
              new RuleFile("own.rules", text));
      try (Peer peer = device.connect();
          Peer otherPeer = other.connect()) {
        peer.send(Message.FETCH, request);
        Map<String, ByteArrayOutputStream> files = files(peer.nextGroup());
        assertThat(files).containsOnlyKeys("empty.rules", "own.rules");
        assertThat(files.get("own.rules").toByteArray()).isEqualTo(text);
        otherPeer.send(Message.FETCH, request);
        assertThat(otherPeer.expect(Message.MISSING).as(Bodies.Digest.class)).isEqualTo(request);
      }
    }
  }

  @Test
  void aPolicyOvertakesRuleTextAndAllAgentsShareOneCopy() throws Exception {
    try (var device = TestDevice.enrol(controller)) {
      Tenant tenant = desk.tenantOn(device.name());
      var request = giveRules(tenant, new RuleFile("large.rules", noise(12 << 20)));
      RuleParts parts = controller.bean(RuleParts.class);
      assertThat(parts.of(request.digest()).get() == parts.of(request.digest()).get()).isTrue();
      try (Peer peer = device.connect()) {
        peer.send(Message.FETCH, request);
        peer.awaitBytes();
        controller.bean(Follower.class).reach(desk.putPolicy(tenant, "urgent"));
        assertThat(Desk.told(peer.nextGroup())).containsExactly("put policy urgent");
        assertThat(files(peer.nextGroup()).get("large.rules").size()).isEqualTo(12 << 20);
      }
    }
  }

  private Bodies.Digest giveRules(Tenant tenant, RuleFile... files) {
    String digest = StoredText.of(controller, List.of(files));
    String members = "{\"digest\":\"" + digest + "\"}";
    long revision = desk.put(ObjectType.RULE_SET, tenant, "tenant." + tenant.uid(), members);
    controller.bean(Follower.class).reach(revision);
    return new Bodies.Digest(digest);
  }

  private static Map<String, ByteArrayOutputStream> files(List<Frame> group) {
    Map<String, ByteArrayOutputStream> files = new TreeMap<>();
    for (Frame part : group) {
      var text = part.as(Bodies.RuleText.class);
      files
          .computeIfAbsent(text.file(), name -> new ByteArrayOutputStream())
          .writeBytes(Base64.getDecoder().decode(text.data()));
    }
    return files;
  }

  private static byte[] noise(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }
}

package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pass.controller.southbound.Desk.assertRefused;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.authority.Pem;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Identity;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Api;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

@ParameterizedClass
@EnumSource(Vendor.class)
class EnrolmentTest {
  private final TestController controller;
  private final Api api;
  private final InetSocketAddress address;

  EnrolmentTest(Vendor vendor) {
    controller = Sites.on(vendor);
    api = controller.operator();
    address = controller.flags().southbound;
  }

  @Test
  void aTokenWorksForOneKeyOnly() throws Exception {
    String token = api.post("/devices", "{name: once}").expect(201).at("/token");
    assertThat(api.get("/devices/once").text()).contains("\"new\"").doesNotContain("pass1.");
    assertThat(controller.bean(JdbcClient.class).sql("SELECT * FROM devices").query().listOfRows())
        .asString()
        .doesNotContain(token.split("\\.", -1)[1]);
    Identity key = Identity.stranger(token);
    try (var device = new TestDevice(controller, "once", key.enrol(address, token))) {
      assertRefused("token", () -> Identity.stranger(token).enrol(address, token));
      key.enrol(address, token); // As if the reply had been lost.
      device.connect().close();
      assertThat(api.get("/devices/once").at("/state")).isEqualTo("enrolled");
      assertThat(api.get("/operator/audit").text()).contains("device.create", "device.enrol");
    }
  }

  @Test
  void aWrongReplacedOrExpiredTokenIsRefused() {
    String first = api.post("/devices", "{name: late}").at("/token");
    String wrong = first.replace("pass1.", "pass1.0");
    assertRefused("token", () -> Identity.stranger(wrong).enrol(address, wrong));
    String second = api.post("/devices/late/token", "").expect(200).at("/token");
    assertRefused("token", () -> Identity.stranger(first).enrol(address, first));
    controller.bean(JdbcClient.class).sql("UPDATE devices SET token_expires = 1").update();
    assertRefused("token", () -> Identity.stranger(second).enrol(address, second));
    api.delete("/devices/late").expect(204);
  }

  @Test
  void aBadRequestDoesNotSpendTheToken() throws Exception {
    String token = api.post("/devices", "{name: clumsy}").at("/token");
    Identity good = Identity.stranger(token);
    var generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(384);
    KeyPair notItsOwn =
        new KeyPair(good.keys().getPublic(), Identity.stranger(token).keys().getPrivate());
    for (KeyPair keys : List.of(generator.generateKeyPair(), notItsOwn)) {
      var bad = new Identity(keys, good.fingerprint(), null);
      assertRefused("malformed", () -> bad.enrol(address, token));
    }
    try (var peer = new Peer(address, good)) {
      peer.send(Message.ENROL, new Bodies.Enrol(List.of(1), token.split("\\.", -1)[1], "text"));
      assertRefused("malformed", peer::next);
    }
    var certificate = Pem.certificate(good.enrol(address, token).certificate());
    assertThat(certificate.getExtendedKeyUsage()).containsExactly("1.3.6.1.5.5.7.3.2");
    assertThat(certificate.getBasicConstraints()).isNegative();
    assertThat(certificate.getSubjectX500Principal().getName()).contains("CN=clumsy");
    api.delete("/devices/clumsy").expect(204);
  }

  @Test
  void revokingEndsTheConnectionAndTheCertificate() throws Exception {
    try (var device = TestDevice.enrol(controller);
        Peer peer = device.connect()) {
      assertThat(api.post(device.path("/revoke"), "").at("/state")).isEqualTo("revoked");
      assertRefused("revoked", peer::nextGroup);
      assertRefused("revoked", device::connect);
      assertThat(new Desk(controller).rollout().status(0)).isEmpty();
    }
  }

  @Test
  void aNewTokenEndsTheOldCertificateOnceItIsUsed() throws Exception {
    try (var old = TestDevice.enrol(controller)) {
      String token = api.post(old.path("/token"), "{tokenSeconds: 600}").at("/token");
      try (Peer peer = old.connect()) {
        Identity fresh = Identity.stranger(token).enrol(address, token);
        assertRefused("revoked", peer::nextGroup);
        assertRefused("revoked", old::connect);
        new TestDevice(controller, old.name(), fresh).connect().close();
      }
    }
  }

  @Test
  void aDeletedDeviceDoesNotSpeakForItsNamesake() throws Exception {
    TestDevice old = TestDevice.enrol(controller);
    old.close();
    try (var namesake = TestDevice.enrol(controller, old.name())) {
      assertRefused("revoked", old::connect);
      namesake.connect().close();
    }
  }

  @Test
  void aRenewedCertificateIsForTheSameDeviceAndIsRevokedWithIt() throws Exception {
    try (var device = TestDevice.enrol(controller);
        Peer peer = device.connect()) {
      Identity key = Identity.stranger("pass1.." + device.identity().fingerprint());
      peer.send(Message.RENEW, new Bodies.Renew(key.csr()));
      String pem = peer.expect(Message.RENEWED).as(Bodies.Renewed.class).certificate();
      var renewed = new TestDevice(controller, device.name(), key.with(pem));
      try (Peer second = renewed.hello(0)) {
        assertThat(second.next().as(Bodies.Welcome.class).name()).isEqualTo(device.name());
        assertRefused("replaced", peer::nextGroup);
      }
      api.post(device.path("/revoke"), "").expect(200);
      assertRefused("revoked", renewed::connect);
    }
  }

  @Test
  void withoutACertificateThereIsOnlyEnrolment() throws Exception {
    try (var device = TestDevice.enrol(controller)) {
      Identity nobody = device.identity().with(null);
      assertRefused("token", new TestDevice(controller, device.name(), nobody)::connect);
      try (var peer = new Peer(address, nobody)) {
        peer.send(Message.ALERTS, Map.of());
        assertRefused("malformed", peer::next);
      }
    }
  }

  @Test
  void anotherAuthoritysCertificateFailsTheHandshake() throws Exception {
    Vendor other = controller.flags().database == null ? Vendor.POSTGRES : Vendor.SQLITE;
    try (var device = TestDevice.enrol(controller);
        var foreign = TestDevice.enrol(Sites.on(other))) {
      Identity theirs = foreign.identity();
      var mixed =
          new Identity(theirs.keys(), device.identity().fingerprint(), theirs.certificate());
      assertThatThrownBy(new TestDevice(controller, device.name(), mixed)::connect)
          .isInstanceOf(IOException.class)
          .isNotInstanceOf(Peer.Refused.class);
    }
  }

  @Test
  void badRequestsForDevicesNameTheField() throws Exception {
    assertThat(api.post("/devices", "{name: a/b}").expect(422).text()).contains("/name");
    assertThat(api.post("/devices", "{name: a, tokenSeconds: 0}").expect(422).text())
        .contains("/tokenSeconds");
    api.post("/devices/absent/revoke", "").expect(404);
    try (var device = TestDevice.enrol(controller)) {
      api.post("/devices", "{name: " + device.name() + "}").expect(409);
      assertThat(api.get("/devices").at("/items/0/name")).isEqualTo(device.name());
    }
  }
}

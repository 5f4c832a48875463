package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pass.controller.southbound.Desk.assertRefused;
import static pass.controller.southbound.Desk.eventually;

import java.io.EOFException;
import java.net.Socket;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

class SessionTest {
  static final class QuickHeartbeat {
    @Bean
    @Primary
    Timing impatient() {
      return new Timing(1, 600);
    }
  }

  static final class ShortGreeting {
    @Bean
    @Primary
    Timing impatient() {
      return new Timing(600, 1);
    }
  }

  private static TestController controller;
  private static TestDevice device;

  @BeforeAll
  static void enrol() throws Exception {
    controller = Sites.on(Vendor.SQLITE);
    device = TestDevice.enrol(controller);
  }

  @AfterAll
  static void leave() {
    device.close();
  }

  @Test
  void theHighestVersionInCommonIsChosen() throws Exception {
    try (Peer peer = device.hello(0)) {
      assertThat(peer.next().as(Bodies.Welcome.class).version()).isEqualTo(1);
    }
    try (var peer = new Peer(controller.flags().southbound, device.identity())) {
      peer.send(Message.HELLO, Map.of("versions", List.of(2, 3)));
      assertRefused("version", peer::next);
    }
  }

  @Test
  void anUnknownMessageIsIgnoredAndABadFrameEndsTheConnection() throws Exception {
    try (Peer peer = device.connect()) {
      peer.sendBytes(HexFormat.of().parseHex("01630100000000027b7d"));
      peer.send(Message.FETCH, new Bodies.Digest("0".repeat(64)));
      peer.expect(Message.MISSING);
      peer.sendBytes(HexFormat.of().parseHex("01010500ffffffff"));
      assertRefused("malformed", peer::nextGroup);
      assertThatThrownBy(peer::next).isInstanceOf(EOFException.class);
    }
  }

  @Test
  void aDeviceCannotGreetTwiceOrSpeakAsTheController() throws Exception {
    for (Message message : List.of(Message.HELLO, Message.ENROL, Message.STORED)) {
      try (Peer peer = device.connect()) {
        peer.send(message, Map.of());
        assertRefused("malformed", peer::nextGroup);
      }
    }
  }

  @Test
  void aTakenPortNamesItsFlag() {
    String taken = "--southbound=127.0.0.1:" + controller.flags().southbound.getPort();
    assertThatThrownBy(() -> TestController.start(List.of(taken)))
        .rootCause()
        .hasMessageContaining("--southbound");
  }

  @Test
  void silenceEndsAConnection() throws Exception {
    try (var impatient = TestController.start(List.of(), QuickHeartbeat.class);
        Peer peer = TestDevice.enrol(impatient).hello(0)) {
      peer.expect(Message.PING);
      assertThatThrownBy(peer::nextGroup).isInstanceOf(EOFException.class);
      eventually(() -> !new Desk(impatient).rollout().status(0).get(0).connected());
    }
  }

  @Test
  void soDoesAGreetingThatNeverComes() throws Exception {
    try (var impatient = TestController.start(List.of(), ShortGreeting.class);
        var mute = new Socket()) {
      mute.connect(impatient.flags().southbound);
      mute.setSoTimeout((int) Desk.PATIENCE.toMillis());
      assertThat(mute.getInputStream().read()).isEqualTo(-1);
    }
  }
}

package pass.controller.simulator;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import pass.controller.desired.DesiredState;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.southbound.Mirrors;
import pass.controller.support.TestController;

/** An enrolled device for a test, which is deleted when the test is done. */
public record TestDevice(TestController controller, String name, Identity identity)
    implements AutoCloseable {
  private static final AtomicInteger devices = new AtomicInteger();

  public static TestDevice enrol(TestController controller)
      throws IOException, GeneralSecurityException {
    return enrol(controller, "device-" + devices.incrementAndGet());
  }

  public static TestDevice enrol(TestController controller, String name)
      throws IOException, GeneralSecurityException {
    String token =
        controller.operator().post("/devices", "{name: " + name + "}").expect(201).at("/token");
    Identity identity = Identity.stranger(token).enrol(controller.flags().southbound, token);
    return new TestDevice(controller, name, identity);
  }

  public TestDevice via(TestController replica) {
    return new TestDevice(replica, name, identity);
  }

  public String path(String rest) {
    return "/devices/" + name + rest;
  }

  /** Says hello, and leaves the answer unread. */
  public Peer hello(String history, long revision) throws IOException, GeneralSecurityException {
    Mirrors.catchUp(controller);
    var peer = new Peer(controller.flags().southbound, identity);
    peer.send(
        Message.HELLO,
        new Bodies.Hello(
            List.of(1, 2),
            "test",
            "soft",
            history,
            revision,
            List.of(),
            List.of("dlp"),
            "spool",
            List.of()));
    return peer;
  }

  public Peer hello(long revision) throws IOException, GeneralSecurityException {
    return hello(controller.bean(DesiredState.class).history(), revision);
  }

  /** Connects, and applies all that there is. */
  public Peer connect() throws IOException, GeneralSecurityException {
    Peer peer = hello(0);
    peer.applyNextGroup();
    return peer;
  }

  @Override
  public void close() {
    controller.operator().delete(path(""));
  }
}

package pass.controller.simulator;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Frame;
import pass.controller.protocol.Limits;
import pass.controller.protocol.Message;
import pass.controller.protocol.Payload;
import pass.controller.web.Hashes;

/** Applies each revision at once, sends the alerts that it is given, and fails over. */
public final class SimulatedAgent implements AutoCloseable {
  private static final int ALERTS_IN_FRAME = 100;

  private final List<InetSocketAddress> controllers;
  private final Identity identity;
  private final String spool = Hashes.randomHex(8);
  private final Thread thread = new Thread(this::run, "simulated-agent");
  private final Deque<Long> unanswered = new ArrayDeque<>();

  private volatile boolean closed;
  private volatile @Nullable Peer peer;
  private volatile long revision;
  private volatile long appliedAt;
  private volatile long stored;
  private volatile int connections;
  private String history = "";
  private long device;
  private long spooled;
  private long sent;
  private long everSent;

  public SimulatedAgent(List<InetSocketAddress> controllers, Identity identity) {
    this.controllers = controllers;
    this.identity = identity;
    thread.setDaemon(true);
    thread.start();
  }

  public long revision() {
    return revision;
  }

  /** The {@link System#nanoTime} at which the latest revision was whole. */
  public long appliedAt() {
    return appliedAt;
  }

  public synchronized long device() {
    return device;
  }

  public long stored() {
    return stored;
  }

  public int connections() {
    return connections;
  }

  public synchronized void raiseAlerts(long count) {
    spooled += count;
    try {
      sendAlerts();
    } catch (IOException e) {
      hangUp();
    }
  }

  /** Gives up the alerts that it has never sent, and says how many it has. */
  public synchronized long stopAlerts() {
    spooled = everSent;
    return spooled;
  }

  private void run() {
    for (int attempt = 0; !closed; attempt++) {
      try (var connection = new Peer(controllers.get(attempt % controllers.size()), identity)) {
        greet(connection);
        while (!closed) {
          handle(connection, connection.next());
        }
      } catch (IOException | GeneralSecurityException e) {
        peer = null;
        long pause = ThreadLocalRandom.current().nextLong(100, 500);
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
      }
    }
  }

  private void greet(Peer connection) throws IOException {
    connection.send(
        Message.HELLO,
        new Bodies.Hello(
            List.of(1),
            "simulated",
            "soft",
            history,
            revision,
            List.of(),
            List.of(),
            spool,
            List.of()));
    var welcome = connection.expect(Message.WELCOME).as(Bodies.Welcome.class);
    synchronized (this) {
      history = welcome.history();
      device = welcome.device();
      stored = welcome.stored();
      sent = stored;
      unanswered.clear();
      connections = connections + 1;
      peer = connection;
      sendAlerts();
    }
  }

  private synchronized void handle(Peer connection, Frame frame) throws IOException {
    if (connection.collect(frame).isPresent()) {
      appliedAt = System.nanoTime();
      revision = frame.group().id();
      connection.send(Message.APPLIED, new Bodies.Applied(revision, List.of(), List.of()));
    } else if (frame.message() == Message.PING) {
      connection.send(Message.PING, Map.of());
    } else if (frame.message() == Message.STORED) {
      stored = frame.as(Bodies.Receipt.class).number();
      unanswered.removeIf(number -> number <= stored);
      sendAlerts();
    }
  }

  private void sendAlerts() throws IOException {
    Peer connection = peer;
    while (connection != null
        && sent < spooled
        && unanswered.size() < Limits.UNANSWERED_ALERT_FRAMES) {
      List<String> alerts = new ArrayList<>();
      while (sent < spooled && alerts.size() < ALERTS_IN_FRAME) {
        sent++;
        alerts.add("{\"number\":" + sent + ",\"event\":" + Events.alert(device, sent) + "}");
      }
      everSent = Math.max(everSent, sent);
      unanswered.add(sent);
      connection.send(
          Message.ALERTS, Payload.ofJson("{\"alerts\":[" + String.join(",", alerts) + "]}"));
    }
  }

  private void hangUp() {
    Peer connection = peer;
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    hangUp();
  }
}

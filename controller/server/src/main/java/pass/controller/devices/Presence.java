package pass.controller.devices;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.stereotype.Component;
import pass.controller.authority.Authority;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.store.Signals;
import pass.controller.threads.Chore;
import pass.controller.threads.Threads;

/**
 * Keeps this replica's links, the fleet and the database in step. One thread does all of that, so a
 * revocation cannot slip between a device's admission and its entry among the links.
 */
@Component
public final class Presence implements AutoCloseable {
  /** With no other replica to tell, progress gives way to the next write of a policy. */
  private static final Duration LONE_SAVING_DELAY = Duration.ofMillis(200);

  private final ScheduledExecutorService thread = Threads.single("presence");
  private final Map<Long, Link> links = new ConcurrentHashMap<>();
  private final Set<Link> unsaved = ConcurrentHashMap.newKeySet();
  private final LinkTable table;
  private final Replicas replicas;
  private final Fleet fleet;
  private final Chore saving;
  private final Chore reading;

  Presence(LinkTable table, Replicas replicas, Fleet fleet, Signals signals) {
    this.table = table;
    this.replicas = replicas;
    this.fleet = fleet;
    Duration delay = replicas.mayBeOthers ? Duration.ZERO : LONE_SAVING_DELAY;
    saving = new Chore("save the devices' progress", thread, delay, this::save);
    reading = new Chore("read the devices", thread, Duration.ZERO, this::read);
    read();
    signals.listen(LinkTable.TOPIC, reading::request);
    saving.repeat(Replicas.BEAT); // In case it has failed.
    reading.repeat(Replicas.BEAT); // A replica dies without a signal.
    // One that hears of no change and no revocation sends its agents to another.
    replicas.whileCutOff(() -> links.values().forEach(link -> link.line.end(cutOff())));
  }

  /** Fails with a {@link Fault} unless the certificate speaks for a device. */
  public CompletableFuture<Link> connect(
      X509Certificate certificate, Bodies.Hello hello, Line line) {
    // A resumed TLS session is not checked again.
    if (certificate.getNotAfter().toInstant().isBefore(Instant.now())) {
      throw new Fault(Fault.Code.REVOKED, "the certificate has expired: enrol with a new token");
    }
    String credential = Authority.credential(certificate);
    return CompletableFuture.supplyAsync(() -> open(credential, hello, line), thread);
  }

  /** Returns once what has been committed holds on this replica. */
  void catchUp() {
    reading.await();
  }

  private Link open(String credential, Bodies.Hello hello, Line line) {
    if (replicas.isCutOff() || !line.isOpen()) {
      throw cutOff();
    }
    if (unsaved.stream().anyMatch(link -> link.credential.equals(credential))) {
      save();
    }
    Device row = table.open(credential, hello, line.address()).orElseThrow(Presence::revoked);
    var link = new Link(row, line, this::changed);
    Link earlier = links.put(row.id(), link);
    if (earlier != null) {
      earlier.line.end(replaced());
    }
    fleet.put(link);
    return link;
  }

  private void changed(Link link) {
    unsaved.add(link);
    fleet.changed(link.device());
    saving.request();
  }

  private void save() {
    List<Link> due = new ArrayList<>(unsaved);
    if (due.isEmpty()) {
      return;
    }
    due.forEach(unsaved::remove);
    due.sort(Comparator.comparingLong(Link::device)); // Replicas lock rows in one order.
    List<Link> ended = due.stream().filter(link -> !link.connected()).toList();
    try {
      table.save(due);
    } catch (RuntimeException e) {
      unsaved.addAll(due);
      throw e;
    }
    ended.forEach(link -> links.remove(link.device(), link));
  }

  private void read() {
    Set<String> alive = replicas.alive();
    Map<Long, Standing> standings = new HashMap<>();
    Map<Long, Link> unmatched = new HashMap<>(links);
    for (Device row : table.enrolled()) {
      Link link = unmatched.get(row.id());
      boolean isSame = link != null && link.credential.equals(row.credential());
      if (isSame && link.number == row.link()) {
        standings.put(row.id(), unmatched.remove(row.id()));
        continue;
      }
      if (isSame) {
        unmatched.remove(row.id()).line.end(replaced());
      }
      boolean connected = alive.contains(row.replica());
      standings.put(row.id(), new Standing.Stored(row.name(), connected, row.progress()));
    }
    unmatched.values().forEach(link -> link.line.end(revoked()));
    fleet.replaceAll(standings);
  }

  private static Fault cutOff() {
    return new Fault(Fault.Code.BUSY, "this controller cannot reach its database");
  }

  static Fault revoked() {
    return new Fault(Fault.Code.REVOKED, "the certificate is revoked: enrol with a new token");
  }

  private static Fault replaced() {
    return new Fault(Fault.Code.REPLACED, "the device has connected again");
  }

  @Override
  public void close() {
    saving.request();
    Threads.finish(thread);
  }
}

package pass.controller.southbound;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.stereotype.Component;
import pass.controller.desired.Delta;
import pass.controller.desired.DesiredState;
import pass.controller.store.Database;
import pass.controller.threads.Chore;
import pass.controller.threads.Threads;

/** Reads each change once into the mirror, and tells the sessions. */
@Component
final class Follower implements AutoCloseable {
  /** How far behind an agent may be at a start, and still be sent only what it has missed. */
  private static final int REVISIONS_RECALLED = 10_000;

  private static final int MOST_TOMBSTONES = 50_000;

  private final ScheduledExecutorService thread = Threads.single("follower");
  private final Chore following =
      new Chore("read the desired state", thread, Duration.ZERO, this::follow);
  private final Set<Runnable> sessions = ConcurrentHashMap.newKeySet();
  private final Lock turn = new ReentrantLock();
  private final DesiredState desired;
  private volatile Mirror mirror;

  Follower(DesiredState desired, Database database) {
    this.desired = desired;
    mirror = load();
    // A server may hang, and must not hold up the thread that has committed.
    desired.listen(database.isPostgres() ? following::request : this::followAtOnce);
    following.repeat(Duration.ofSeconds(5)); // In case a read has failed.
  }

  /** Another one takes its place if the database turns out to have gone back in time. */
  Mirror mirror() {
    return mirror;
  }

  String history() {
    return desired.history();
  }

  /** Returns once the mirror has this revision, if the database has. */
  void reach(long revision) {
    if (mirror.revision() < revision) {
      following.await();
    }
  }

  void subscribe(Runnable session) {
    sessions.add(session);
  }

  void unsubscribe(Runnable session) {
    sessions.remove(session);
  }

  /** Spares a change the wait for another thread, unless one is reading already. */
  private void followAtOnce() {
    if (!turn.tryLock()) {
      following.request();
      return;
    }
    try {
      catchUp();
    } finally {
      turn.unlock();
    }
  }

  private void follow() {
    turn.lock();
    try {
      catchUp();
    } finally {
      turn.unlock();
    }
  }

  private void catchUp() {
    long before = mirror.revision();
    Delta delta = desired.since(before);
    if (delta.revision() == before) {
      return;
    }
    if (delta.whole() && before > 0) {
      mirror = load();
    } else {
      advance(mirror, delta);
    }
    sessions.forEach(Runnable::run);
  }

  private Mirror load() {
    Delta all = desired.all();
    long oldest = Math.max(1, all.revision() - REVISIONS_RECALLED);
    Delta recent = desired.since(oldest);
    var loaded = new Mirror(recent.whole() ? recent.revision() : oldest, MOST_TOMBSTONES);
    if (!recent.whole()) {
      advance(loaded, all);
    }
    advance(loaded, recent);
    return loaded;
  }

  private static void advance(Mirror mirror, Delta delta) {
    List<Item> changes = delta.objects().stream().map(Item::of).toList();
    mirror.advance(delta.revision(), changes);
  }

  @Override
  public void close() {
    Threads.finish(thread);
  }
}

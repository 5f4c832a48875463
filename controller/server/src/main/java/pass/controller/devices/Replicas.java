package pass.controller.devices;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.store.Database;
import pass.controller.threads.Chore;
import pass.controller.threads.Threads;
import pass.controller.web.Hashes;

/** Which replicas live. One that is killed cannot say that its agents have lost it. */
@Component
final class Replicas implements AutoCloseable {
  static final Duration BEAT = Duration.ofSeconds(2);
  private static final Duration DEAD_AFTER = Duration.ofSeconds(10);

  final String self = Hashes.randomHex(8);
  final boolean mayBeOthers;

  /** A database that has gone silent blocks one for minutes, so the other keeps watch. */
  private final ScheduledExecutorService beating = Threads.single("replica-beat");

  private final ScheduledExecutorService watching = Threads.single("replica-watch");
  private final JdbcClient jdbc;
  private volatile long lastBeat;

  Replicas(JdbcClient jdbc, Database database) {
    this.jdbc = jdbc;
    mayBeOthers = database.isPostgres();
    if (mayBeOthers) {
      beat();
      new Chore("reach the database", beating, Duration.ZERO, this::beat).repeat(BEAT);
    }
  }

  /** Whether the others take this replica for dead. */
  boolean isCutOff() {
    return mayBeOthers && System.nanoTime() - lastBeat > DEAD_AFTER.toNanos();
  }

  void whileCutOff(Runnable action) {
    Runnable look =
        () -> {
          if (isCutOff()) {
            action.run();
          }
        };
    new Chore("send agents away", watching, Duration.ZERO, look).repeat(BEAT);
  }

  Set<String> alive() {
    Set<String> alive = new HashSet<>(Set.of(self));
    if (mayBeOthers) {
      alive.addAll(jdbc.sql("SELECT id FROM replicas").query(String.class).list());
    }
    return alive;
  }

  /** Times are the database's, so the replicas' clocks need not agree. */
  private void beat() {
    jdbc.sql(
            """
            INSERT INTO replicas VALUES (?, extract(epoch FROM now()) * 1000)
            ON CONFLICT (id) DO UPDATE SET seen = excluded.seen""")
        .param(self)
        .update();
    lastBeat = System.nanoTime();
    jdbc.sql("DELETE FROM replicas WHERE seen < extract(epoch FROM now()) * 1000 - ?")
        .param(DEAD_AFTER.toMillis())
        .update();
  }

  @Override
  public void close() {
    watching.shutdownNow();
    beating.shutdownNow();
  }
}

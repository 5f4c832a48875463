package pass.controller.devices;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.store.Database;
import pass.controller.web.Hashes;

/** Which replicas live. One that is killed cannot say that its agents have lost it. */
@Component
final class Replicas {
  static final Duration BEAT = Duration.ofSeconds(2);
  static final Duration DEAD_AFTER = Duration.ofSeconds(10);

  final String self = Hashes.randomHex(8);
  final boolean mayBeOthers;

  private final JdbcClient jdbc;

  Replicas(JdbcClient jdbc, Database database) {
    this.jdbc = jdbc;
    mayBeOthers = database.isPostgres();
  }

  /** Times are the database's, so the replicas' clocks need not agree. */
  void beat() {
    if (mayBeOthers) {
      jdbc.sql(
              """
              INSERT INTO replicas VALUES (?, extract(epoch FROM now()) * 1000)
              ON CONFLICT (id) DO UPDATE SET seen = excluded.seen""")
          .param(self)
          .update();
      jdbc.sql("DELETE FROM replicas WHERE seen < extract(epoch FROM now()) * 1000 - ?")
          .param(DEAD_AFTER.toMillis())
          .update();
    }
  }

  Set<String> alive() {
    Set<String> alive = new HashSet<>(Set.of(self));
    if (mayBeOthers) {
      alive.addAll(jdbc.sql("SELECT id FROM replicas").query(String.class).list());
    }
    return alive;
  }
}

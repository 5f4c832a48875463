package pass.controller.counters;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.store.RetentionClock;
import pass.controller.store.Transactions;
import pass.controller.tenants.TenantDeleted;

/** Keeps the tables of counters bounded, in writes so small that no policy waits long for one. */
@Component
final class CounterRetention {
  /** Policies come and go, blocks above all. */
  private static final Duration IDLE_POLICY_KEPT = Duration.ofDays(30);

  private static final Duration LEFT_SPOOL_KEPT = Duration.ofDays(30);
  private static final int ROWS_IN_WRITE = 1000;

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final RetentionClock clock;

  CounterRetention(JdbcClient jdbc, Transactions transactions, RetentionClock clock) {
    this.clock = clock;
    this.jdbc = jdbc;
    this.transactions = transactions;
  }

  /** Its history, which nobody can ask for any more, ages out. */
  @EventListener
  void forget(TenantDeleted tenant) {
    jdbc.sql("DELETE FROM counter_totals WHERE tenant = ?").param(tenant.uid()).update();
  }

  @Scheduled(initialDelay = 5, fixedDelay = 5, timeUnit = TimeUnit.MINUTES)
  void prune() {
    prune(clock.now().getEpochSecond());
  }

  void prune(long now) {
    for (Resolution each : Resolution.values()) {
      String old = "step = %d AND time < %d".formatted(each.step, each.startOf(now - each.kept));
      delete("counter_history", List.of("step", "tenant", "device", "time", "name"), old);
    }
    delete(
        "counter_totals",
        List.of("tenant", "policy", "device", "name"),
        "policy <> '' AND time < " + (now - IDLE_POLICY_KEPT.toSeconds()));
    String isGone = "device NOT IN (SELECT id FROM devices)";
    delete("counter_names", List.of("device", "name"), isGone);
    delete("counter_spools", List.of("device", "spool"), isGone);
    delete(
        "counter_spools",
        List.of("device", "spool"),
        """
        time < %d AND time < (
          SELECT max(time) FROM counter_spools latest WHERE latest.device = counter_spools.device)"""
            .formatted(now - LEFT_SPOOL_KEPT.toSeconds()));
  }

  /** Looks for the rows before it takes the lock for writing. */
  private void delete(String table, List<String> key, String condition) {
    String find =
        "SELECT %s FROM %s WHERE %s LIMIT %d"
            .formatted(String.join(", ", key), table, condition, ROWS_IN_WRITE);
    String delete =
        "DELETE FROM %s WHERE %s = ? AND %s"
            .formatted(table, String.join(" = ? AND ", key), condition);
    int found = ROWS_IN_WRITE;
    while (found == ROWS_IN_WRITE) {
      var rows = jdbc.sql(find).query().listOfRows();
      found = rows.size();
      if (found > 0) {
        transactions.run(
            () -> rows.forEach(row -> jdbc.sql(delete).params(row.values().toArray()).update()));
      }
    }
  }
}

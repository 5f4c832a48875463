package pass.controller.audit;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.store.RetentionClock;
import pass.controller.store.Transactions;

/** Who changed what, and when. */
@Component
public final class Audit {
  record Entry(
      long id,
      Instant time,
      @Nullable String tenant,
      String actor,
      String action,
      String object,
      @Nullable Long revision) {}

  private static final Duration KEPT = Duration.ofDays(400);

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final RetentionClock clock;

  public Audit(JdbcClient jdbc, Transactions transactions, RetentionClock clock) {
    this.clock = clock;
    this.jdbc = jdbc;
    this.transactions = transactions;
  }

  /**
   * Call it within the write, after any change to the desired state, whose revision it then notes.
   *
   * @param action such as "device.create"
   * @param object the name of what was changed
   */
  public void record(Caller caller, Space space, String action, String object) {
    Long revision = transactions.noted(DesiredState.REVISION, Long.class).orElse(null);
    jdbc.sql(
            """
            INSERT INTO audit (time, tenant, tenant_name, actor, action, object, revision)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            """)
        .params(
            System.currentTimeMillis(),
            space.uid(),
            space.name(),
            caller.name(),
            action,
            object,
            revision)
        .update();
  }

  /** Newest first. The operator's space shows every tenant's entries too. */
  List<Entry> before(Space space, long id, int most) {
    return jdbc.sql(
            "SELECT * FROM audit WHERE tenant %s ? AND id < ? ORDER BY id DESC LIMIT ?"
                .formatted(space.isOperator() ? "+ 0 >=" : "="))
        .params(space.uid(), id, most)
        .query(
            (row, number) ->
                new Entry(
                    row.getLong("id"),
                    Instant.ofEpochMilli(row.getLong("time")),
                    row.getString("tenant_name"),
                    row.getString("actor"),
                    row.getString("action"),
                    row.getString("object"),
                    row.getObject("revision") == null ? null : row.getLong("revision")))
        .list();
  }

  @Scheduled(initialDelay = 1, fixedDelay = 24, timeUnit = TimeUnit.HOURS)
  void forgetTheOldest() {
    long oldest = clock.now().minus(KEPT).toEpochMilli();
    transactions.run(() -> jdbc.sql("DELETE FROM audit WHERE time < ?").param(oldest).update());
  }
}

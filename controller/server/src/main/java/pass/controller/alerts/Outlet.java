package pass.controller.alerts;

import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/** The durable position of the alerts that go to Kafka, and the lease on moving it. */
final class Outlet {
  private final AlertDatabase database;
  private final Duration lease;
  private final String holder = UUID.randomUUID().toString();

  Outlet(AlertDatabase database, Duration lease) {
    this.database = database;
    this.lease = lease;
  }

  /**
   * Takes or renews the lease, unless another replica has it. Returns the last id that was sent.
   * The very first holder starts before the oldest alert that is kept.
   */
  Optional<Long> hold() {
    long now = System.currentTimeMillis();
    return database.write(
        sql ->
            sql.sql(
                    """
                    UPDATE alert_outlet SET holder = ?, held_until = ?, sent_id = coalesce(sent_id,
                      (SELECT min(id) - 1 FROM alert), (SELECT last_id FROM alert_sequence))
                    WHERE holder = ? OR held_until < ? RETURNING sent_id""")
                .params(holder, now + lease.toMillis(), holder, now)
                .query(Long.class)
                .optional());
  }

  /** Also right after the lease was lost, since the broker has all up to there. */
  void advance(long id) {
    database.write(
        sql ->
            sql.sql("UPDATE alert_outlet SET sent_id = ? WHERE sent_id < ?")
                .params(id, id)
                .update());
  }

  void release() {
    database.write(
        sql ->
            sql.sql("UPDATE alert_outlet SET held_until = 0 WHERE holder = ?")
                .param(holder)
                .update());
  }

  long backlog() {
    return database
        .reader()
        .sql("SELECT last_id - coalesce(sent_id, 0) FROM alert_sequence, alert_outlet")
        .query(Long.class)
        .single();
  }
}

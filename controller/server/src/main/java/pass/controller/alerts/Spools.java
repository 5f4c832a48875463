package pass.controller.alerts;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.stereotype.Component;
import pass.controller.settings.Flags;

/** Forgets the {@link Marks} of spools that are out of use, once their alerts have aged out. */
@Component
public final class Spools {
  private record Idle(String device, String spool, long moved, boolean isLatest) {}

  private static final String IDLE =
      """
      SELECT device, spool, moved, moved = latest FROM (
        SELECT *, max(moved) OVER (PARTITION BY device) AS latest FROM alert_spool
      ) spools WHERE moved < ?""";

  private final AlertDatabase database;
  private final Duration age;

  Spools(AlertDatabase database, Flags flags) {
    this.database = database;
    age = Duration.ofDays(flags.alertDays);
  }

  /** A device keeps its latest spool, however long it is away. */
  public void prune(Instant now, Predicate<String> isDevice) {
    database.write(
        sql ->
            sql.sql("UPDATE alert_spool SET moved = ? WHERE moved = 0")
                .param(Times.micros(now))
                .update());
    List<Idle> idle =
        database
            .reader()
            .sql(IDLE)
            .param(Times.micros(now.minus(age)))
            .query(
                (row, n) ->
                    new Idle(row.getString(1), row.getString(2), row.getLong(3), row.getBoolean(4)))
            .list();
    for (Idle each : idle) {
      if (!each.isLatest || !isDevice.test(each.device)) {
        database.write(
            sql ->
                sql.sql("DELETE FROM alert_spool WHERE device = ? AND spool = ? AND moved = ?")
                    .params(each.device, each.spool, each.moved)
                    .update());
      }
    }
  }
}

package pass.controller.counters;

import java.util.ArrayList;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import pass.controller.store.Database;
import pass.controller.web.Json;

/** Writes counters. */
@Component
final class CounterTables {
  private static final String ADVANCE =
      """
      INSERT INTO counter_spools AS old VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (device, spool)
      DO UPDATE SET number = excluded.number, time = excluded.time, gauges = excluded.gauges,
        elephants = excluded.elephants
      WHERE old.number < excluded.number""";

  private static final String GROW =
      """
      value = CASE WHEN old.value > 9223372036854775807 - excluded.value
        THEN 9223372036854775807 ELSE old.value + excluded.value END""";

  private static final String ADD_TOTAL =
      """
      INSERT INTO counter_totals AS old VALUES (?, ?, ?, ?, ?, ?)
      ON CONFLICT (tenant, policy, device, name) DO UPDATE SET time = excluded.time,
      """
          + GROW;

  private static final String ADD_POINT =
      """
      INSERT INTO counter_history AS old VALUES (?, ?, ?, ?, ?, ?)
      ON CONFLICT (step, tenant, device, time, name) DO UPDATE SET
      """
          + GROW;

  private final JdbcTemplate jdbc;

  CounterTables(Database database) {
    jdbc = new JdbcTemplate(database.pool());
  }

  long lastNumber(long device, String spool) {
    return jdbc.queryForObject(
        "SELECT COALESCE(MAX(number), 0) FROM counter_spools WHERE device = ? AND spool = ?",
        Long.class,
        device,
        spool);
  }

  /** Whether the report is new. It then holds its spool's row until the commit. */
  boolean advance(Report report, long now) {
    String gauges = Json.text(report.deltas().gauges());
    String elephants = Json.text(report.deltas().elephants());
    long number = report.deltas().number();
    return jdbc.update(ADVANCE, report.device(), report.spool(), number, now, gauges, elephants)
        > 0;
  }

  void add(Sums sums, long now) {
    List<Object[]> totals = new ArrayList<>();
    sums.totals.forEach(
        (at, growth) ->
            totals.add(
                new Object[] {at.tenant(), at.policy(), at.device(), at.name(), now, growth}));
    jdbc.batchUpdate(ADD_TOTAL, totals);
    List<Object[]> points = new ArrayList<>();
    sums.points.forEach(
        (at, growth) ->
            points.add(
                new Object[] {at.step(), at.tenant(), at.device(), at.time(), at.name(), growth}));
    jdbc.batchUpdate(ADD_POINT, points);
  }
}

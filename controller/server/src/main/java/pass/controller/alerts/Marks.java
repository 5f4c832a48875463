package pass.controller.alerts;

import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The last stored number of some spools, read in one statement and written in another. */
final class Marks {
  record Spool(String device, String name) {}

  private static final String SAVE =
      """
      INSERT INTO alert_spool VALUES (?, ?, ?, ?)
      ON CONFLICT (device, spool)
      DO UPDATE SET last_number = excluded.last_number, moved = excluded.moved""";

  private final Map<Spool, Long> numbers = new HashMap<>();
  private final Set<Spool> moved = new HashSet<>();

  Marks(JdbcClient sql, List<Spool> spools) {
    RowCallbackHandler note =
        row -> numbers.put(new Spool(row.getString(1), row.getString(2)), row.getLong(3));
    String places = String.join(",", Collections.nCopies(spools.size(), "?"));
    sql.sql("SELECT device, spool, last_number FROM alert_spool WHERE device IN (" + places + ")")
        .params(spools.stream().map(Spool::device).toList())
        .query(note);
  }

  long of(Spool spool) {
    return numbers.getOrDefault(spool, 0L);
  }

  /** False for a number that the spool has reached before. */
  boolean advance(Spool spool, long number) {
    if (number <= of(spool)) {
      return false;
    }
    numbers.put(spool, number);
    moved.add(spool);
    return true;
  }

  void save(JdbcTemplate sql) {
    long now = Times.micros(Instant.now());
    sql.batchUpdate(
        SAVE,
        moved.stream().map(each -> new Object[] {each.device, each.name, of(each), now}).toList());
  }
}

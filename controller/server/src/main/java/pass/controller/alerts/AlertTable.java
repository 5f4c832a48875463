package pass.controller.alerts;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementCallback;

/** Adds rows to the table of alerts, and their sizes to their tenants' shares. */
final class AlertTable {
  /** About what the columns and indexes take beside the record. */
  private static final int OVERHEAD = 250;

  private static final String INSERT =
      "INSERT INTO alert VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  private static final String GROW =
      """
      INSERT INTO alert_share VALUES (?, ?, ?, 0) ON CONFLICT (tenant)
      DO UPDATE SET bytes = alert_share.bytes + excluded.bytes, last_id = excluded.last_id""";

  private AlertTable() {}

  /** Within {@link AlertDatabase#write}. Returns the last new id of each tenant. */
  static Map<Long, Long> append(AlertDatabase database, List<Row> rows) {
    if (rows.isEmpty()) {
      return Map.of();
    }
    JdbcTemplate sql = database.batches();
    String take = "UPDATE alert_sequence SET last_id = last_id + ? RETURNING last_id";
    long last = sql.queryForObject(take, Long.class, rows.size());
    long now = Times.micros(Instant.now());
    var lastIds = new HashMap<Long, Long>();
    var bytes = new HashMap<Long, Long>();
    PreparedStatementCallback<int[]> insert =
        statement -> {
          long id = last - rows.size();
          for (Row row : rows) {
            int size = row.event().length() + OVERHEAD;
            bind(statement, ++id, now, size, row);
            statement.addBatch();
            lastIds.put(row.tenant(), id);
            bytes.merge(row.tenant(), (long) size, Long::sum);
          }
          return statement.executeBatch();
        };
    sql.execute(INSERT, insert);
    sql.batchUpdate(
        GROW,
        bytes.keySet().stream().map(t -> new Object[] {t, bytes.get(t), lastIds.get(t)}).toList());
    return lastIds;
  }

  private static void bind(PreparedStatement to, long id, long now, int size, Row row)
      throws SQLException {
    to.setLong(1, id);
    to.setLong(2, row.tenant());
    to.setLong(3, row.time());
    to.setLong(4, now);
    to.setInt(5, size);
    to.setString(6, row.device());
    to.setString(7, row.type());
    to.setObject(8, row.sid(), Types.BIGINT);
    to.setObject(9, row.severity(), Types.BIGINT);
    to.setString(10, row.action());
    to.setBytes(11, row.source());
    to.setObject(12, row.sourcePort(), Types.BIGINT);
    to.setBytes(13, row.destination());
    to.setObject(14, row.destinationPort(), Types.BIGINT);
    to.setString(15, row.policy());
    to.setString(16, row.signature());
    to.setString(17, row.event());
  }
}

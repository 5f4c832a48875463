package pass.controller.alerts;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.postgresql.PGConnection;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/** Adds rows to the table of alerts, and their sizes to their tenants' shares. */
final class AlertTable {
  /** About what the columns and indexes take beside the record. */
  static final int OVERHEAD = 250;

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
    long id = sql.queryForObject(take, Long.class, rows.size()) - rows.size();
    long now = Times.micros(Instant.now());
    var lastIds = new HashMap<Long, Long>();
    var bytes = new HashMap<Long, Long>();
    var values = new ArrayList<Object[]>(rows.size());
    for (Row row : rows) {
      int size = row.event().length() + OVERHEAD;
      values.add(columns(++id, now, size, row));
      lastIds.put(row.tenant(), id);
      bytes.merge(row.tenant(), (long) size, Long::sum);
    }
    sql.execute((ConnectionCallback<Long>) connection -> insert(connection, values));
    sql.batchUpdate(
        GROW,
        bytes.keySet().stream().map(t -> new Object[] {t, bytes.get(t), lastIds.get(t)}).toList());
    return lastIds;
  }

  private static long insert(Connection connection, List<Object[]> rows) throws SQLException {
    if (connection.isWrapperFor(PGConnection.class)) {
      return Copy.into(connection.unwrap(PGConnection.class), "alert", rows);
    }
    try (PreparedStatement statement = connection.prepareStatement(INSERT)) {
      for (Object[] row : rows) {
        for (int i = 0; i < row.length; i++) {
          statement.setObject(i + 1, row[i]);
        }
        statement.addBatch();
      }
      return statement.executeBatch().length;
    }
  }

  private static Object[] columns(long id, long now, int size, Row row) {
    return new Object[] {
      id,
      row.tenant(),
      row.time(),
      now,
      size,
      row.device(),
      row.type(),
      row.sid(),
      row.severity(),
      row.action(),
      row.source(),
      row.sourcePort(),
      row.destination(),
      row.destinationPort(),
      row.policy(),
      row.signature(),
      row.event()
    };
  }
}

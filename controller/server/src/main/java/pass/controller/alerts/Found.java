package pass.controller.alerts;

import java.sql.ResultSet;
import java.sql.SQLException;

/** A stored alert. {@code json} is its EVE record on one line, with its id. */
record Found(long id, long tenant, long time, int size, String json) {
  static final String COLUMNS = "id, tenant, happened, event, size";

  static Found read(ResultSet row) throws SQLException {
    long id = row.getLong(1);
    // A stored record has no id, and at least one other member.
    String json = "{\"id\":" + id + "," + row.getString(4).substring(1);
    return new Found(id, row.getLong(2), row.getLong(3), row.getInt(5), json);
  }
}

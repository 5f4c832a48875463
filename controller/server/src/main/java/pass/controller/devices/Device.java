package pass.controller.devices;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pass.controller.protocol.Bodies;
import pass.controller.web.Json;

/**
 * A row of {@code devices}, which the migration explains.
 *
 * @param tokenExpires null once the token has been used
 */
record Device(
    long id,
    String name,
    Instant created,
    @Nullable Instant tokenExpires,
    @Nullable String credential,
    @Nullable Instant certificateExpires,
    boolean revoked,
    long link,
    @Nullable String replica,
    @Nullable Instant lastSeen,
    @Nullable String address,
    @Nullable String agent,
    @Nullable String target,
    List<String> functions,
    Bodies.States states,
    Progress progress) {

  static Device read(ResultSet row, int number) throws SQLException {
    return new Device(
        row.getLong("id"),
        row.getString("name"),
        time(row, "created"),
        row.getString("token_key") == null ? time(row, "token_expires") : null,
        row.getString("credential"),
        time(row, "certificate_expires"),
        row.getBoolean("revoked"),
        row.getLong("link"),
        row.getString("replica"),
        time(row, "last_seen"),
        row.getString("address"),
        row.getString("agent"),
        row.getString("target"),
        list(row, "functions", String[].class),
        Json.MAPPER.readValue(row.getString("function_states"), Bodies.States.class),
        new Progress(
            row.getLong("applied"),
            list(row, "errors", Remark[].class),
            list(row, "warnings", Remark[].class)));
  }

  private static <T> List<T> list(ResultSet row, String column, Class<T[]> type)
      throws SQLException {
    return List.of(Json.MAPPER.readValue(row.getString(column), type));
  }

  private static @Nullable Instant time(ResultSet row, String column) throws SQLException {
    long millis = row.getLong(column);
    return row.wasNull() ? null : Instant.ofEpochMilli(millis);
  }
}

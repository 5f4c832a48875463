package pass.controller.backup;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Carries a column's values to and from JSON, alike for both databases. Bytes go as base64. */
record Column(String name, int type) {
  static Column of(String name, String declaredType) {
    int type =
        switch (declaredType.toLowerCase(Locale.ROOT)) {
          case "boolean", "bool" -> Types.BOOLEAN;
          case "integer", "bigint", "int4", "int8", "bigserial" -> Types.BIGINT;
          case "blob", "bytea" -> Types.BINARY;
          case "text" -> Types.VARCHAR;
          default ->
              throw new IllegalStateException(
                  "a backup cannot hold the column %s, of type %s".formatted(name, declaredType));
        };
    return new Column(name, type);
  }

  @Nullable Object read(ResultSet row, int place) throws SQLException {
    Object value =
        switch (type) {
          case Types.BOOLEAN -> row.getBoolean(place);
          case Types.BIGINT -> row.getLong(place);
          case Types.BINARY -> row.getBytes(place);
          default -> row.getString(place);
        };
    return row.wasNull() ? null : value;
  }

  void bind(PreparedStatement insert, int place, JsonNode value) throws SQLException {
    if (value.isNull()) {
      insert.setNull(place, type);
      return;
    }
    switch (type) {
      case Types.BOOLEAN -> insert.setBoolean(place, value.booleanValue());
      case Types.BIGINT -> insert.setLong(place, value.longValue());
      case Types.BINARY -> insert.setBytes(place, value.binaryValue());
      default -> insert.setString(place, value.stringValue());
    }
  }
}

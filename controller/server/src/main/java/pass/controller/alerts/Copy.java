package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataOutputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** PostgreSQL's binary COPY, its cheapest way to take many rows. */
final class Copy {
  /** The signature, no flags, and no extension. */
  private static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(ISO_8859_1);

  private Copy() {}

  /** A value is null, or a Long, Integer, String or byte[] as its column's type is. */
  static long into(PGConnection connection, String table, List<Object[]> rows) throws SQLException {
    var copy = new PGCopyOutputStream(connection, "COPY " + table + " FROM STDIN (FORMAT binary)");
    try {
      var out = new DataOutputStream(copy);
      out.write(HEADER);
      for (Object[] row : rows) {
        out.writeShort(row.length);
        for (Object value : row) {
          write(value, out);
        }
      }
      out.writeShort(-1);
      return copy.endCopy();
    } catch (IOException e) {
      throw new SQLException(e.getMessage(), e);
    } finally {
      // Else the rollback would wait for it.
      if (copy.isActive()) {
        copy.cancelCopy();
      }
    }
  }

  private static void write(Object value, DataOutputStream out) throws IOException {
    if (value == null) {
      out.writeInt(-1);
    } else if (value instanceof Long number) {
      out.writeInt(Long.BYTES);
      out.writeLong(number);
    } else if (value instanceof Integer number) {
      out.writeInt(Integer.BYTES);
      out.writeInt(number);
    } else {
      byte[] bytes = value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value;
      out.writeInt(bytes.length);
      out.write(bytes);
    }
  }
}

package pass.controller.store;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.sqlite.jdbc4.JDBC4Connection;
import org.sqlite.jdbc4.JDBC4PreparedStatement;

/**
 * A connection to SQLite that keeps its statements compiled, as PostgreSQL's driver does by itself.
 * Compiling one takes longer than running it. No result is kept.
 */
final class ReusingConnection extends JDBC4Connection {
  static final int MOST_KEPT = 200;

  private static final String SCHEME = "jdbc:sqlite:";

  // The longest unused comes first. One that is in use is not here, so queries may nest.
  private final Map<String, Reusable> idle = new LinkedHashMap<>();

  private ReusingConnection(String url, Properties pragmas) throws SQLException {
    super(url, url.substring(SCHEME.length()), pragmas);
  }

  static DataSource source(String url, Properties pragmas) {
    return new AbstractDriverBasedDataSource() {
      @Override
      protected Connection getConnectionFromDriver(Properties unused) throws SQLException {
        return new ReusingConnection(url, pragmas);
      }

      // The pool waits this long for a connection that is being opened when it closes.
      @Override
      public int getLoginTimeout() {
        return 5;
      }
    };
  }

  @Override
  public PreparedStatement prepareStatement(String sql) throws SQLException {
    checkOpen();
    Reusable statement = idle.remove(sql);
    if (statement == null) {
      statement = new Reusable(sql);
    }
    statement.isLent = true;
    return statement;
  }

  private final class Reusable extends JDBC4PreparedStatement {
    private boolean isLent;

    Reusable(String sql) throws SQLException {
      super(ReusingConnection.this, sql);
    }

    @Override
    public void close() throws SQLException {
      if (!isLent) {
        return;
      }
      isLent = false;
      // The driver discards a statement that has failed.
      if (pointer.isClosed() || idle.containsKey(sql)) {
        discard();
        return;
      }
      rs.close(); // Else unread rows would hold the connection to their moment.
      clearBatch();
      clearParameters();
      idle.put(sql, this);
      if (idle.size() > MOST_KEPT) {
        idle.remove(idle.keySet().iterator().next()).discard();
      }
    }

    private void discard() throws SQLException {
      super.close();
    }
  }
}

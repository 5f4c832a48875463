package pass.controller.alerts;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.sqlite.ProgressHandler;
import org.sqlite.SQLiteConnection;
import pass.controller.web.Problem;

/**
 * Runs queries that may read much: each for a limited time, and only so many at once. A tenant has
 * a share of those places, and its further queries wait for its own.
 */
final class Scans {
  private final Map<Long, Semaphore> shares = new ConcurrentHashMap<>();
  private final Semaphore places;
  private final int share;
  private final AlertDatabase database;
  private final Duration patience;

  Scans(AlertDatabase database, int atOnce, int share, Duration patience) {
    this.share = share;
    this.places = new Semaphore(atOnce, true);
    this.database = database;
    this.patience = patience;
  }

  /** {@code asker} is the caller's tenant, or zero. */
  <T> List<T> run(long asker, String sql, List<Object> values, RowMapper<T> mapper) {
    if (asker == 0) {
      return run(sql, values, mapper);
    }
    Semaphore own = shares.computeIfAbsent(asker, unused -> new Semaphore(share, true));
    own.acquireUninterruptibly();
    try {
      return run(sql, values, mapper);
    } finally {
      own.release();
    }
  }

  private <T> List<T> run(String sql, List<Object> values, RowMapper<T> mapper) {
    places.acquireUninterruptibly();
    long deadline = System.nanoTime() + patience.toNanos();
    try (Connection connection = database.readers().getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.size(); i++) {
        statement.setObject(i + 1, values.get(i));
      }
      if (!connection.isWrapperFor(SQLiteConnection.class)) {
        statement.setQueryTimeout((int) patience.toSeconds());
        return read(statement, mapper);
      }
      Connection sqlite = connection.unwrap(SQLiteConnection.class);
      ProgressHandler.setHandler(sqlite, 100_000, stopAt(deadline));
      try {
        return read(statement, mapper);
      } finally {
        ProgressHandler.clearHandler(sqlite);
      }
    } catch (SQLException e) {
      if (System.nanoTime() - deadline < 0) {
        throw new DataAccessResourceFailureException(e.getMessage(), e);
      }
      throw new Problem(
          HttpStatus.SERVICE_UNAVAILABLE,
          "the search took over %d s: narrow it with since and until"
              .formatted(patience.toSeconds()));
    } finally {
      places.release();
    }
  }

  private static <T> List<T> read(PreparedStatement statement, RowMapper<T> mapper)
      throws SQLException {
    try (ResultSet rows = statement.executeQuery()) {
      return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
    }
  }

  // SQLite's driver applies a query's timeout only to waiting for locks.
  private static ProgressHandler stopAt(long deadline) {
    return new ProgressHandler() {
      @Override
      protected int progress() {
        return System.nanoTime() - deadline < 0 ? 0 : 1;
      }
    };
  }
}

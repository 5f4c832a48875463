package pass.controller.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import pass.controller.support.Scratch;

class ReusingConnectionTest {
  private static final String ALL = "SELECT n FROM numbers ORDER BY n";
  private static final String ADD = "INSERT INTO numbers VALUES (?)";

  private final DataSource source =
      ReusingConnection.source(
          "jdbc:sqlite:" + Scratch.directory().resolve("test.db"), new Properties());
  private Connection connection;
  private JdbcTemplate jdbc;

  @BeforeEach
  void open() throws SQLException {
    connection = source.getConnection();
    jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
    jdbc.execute("PRAGMA journal_mode = WAL");
    jdbc.execute("CREATE TABLE numbers (n INTEGER UNIQUE)");
    jdbc.batchUpdate(ADD, List.of(new Object[] {1}, new Object[] {2}));
  }

  @AfterEach
  void close() throws SQLException {
    connection.close();
  }

  @Test
  void aStatementIsKeptUntilManyOthersHaveBeenUsed() throws SQLException {
    PreparedStatement first = used(ALL);
    assertThat(used(ALL)).isSameAs(first);

    for (int i = 0; i < ReusingConnection.MOST_KEPT; i++) {
      used("SELECT " + i);
    }

    assertThat(first.isClosed()).isTrue();
    assertThat(numbers()).containsExactly(1, 2);
  }

  @Test
  void rowsThatWereLeftUnreadHideNoLaterWrite() throws SQLException {
    used(ALL);

    new JdbcTemplate(source).update(ADD, 3);

    assertThat(jdbc.queryForObject("SELECT max(n) FROM numbers", Integer.class)).isEqualTo(3);
  }

  @Test
  void aQueryMayRunWithinItself() {
    List<Integer> sums =
        jdbc.query(c -> c.prepareStatement(ALL), (row, i) -> numbers().size() + row.getInt(1));

    assertThat(sums).containsExactly(3, 4);
  }

  @Test
  void neitherAFailureNorAnAbandonedBatchReachesTheNextUse() throws SQLException {
    assertThatThrownBy(() -> jdbc.update(ADD, 1)).hasMessageContaining("UNIQUE");
    String absolute = "SELECT abs(?)";
    assertThatThrownBy(() -> jdbc.queryForObject(absolute, Long.class, Long.MIN_VALUE))
        .hasMessageContaining("overflow");
    try (PreparedStatement abandoned = connection.prepareStatement(ADD)) {
      abandoned.setInt(1, 7);
      abandoned.addBatch();
    }

    jdbc.update(ADD, 3);
    jdbc.batchUpdate(ADD, List.of(new Object[] {4}, new Object[] {5}));

    assertThat(numbers()).containsExactly(1, 2, 3, 4, 5);
    assertThat(jdbc.queryForObject(absolute, Long.class, -1)).isEqualTo(1);
  }

  private PreparedStatement used(String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      assertThat(statement.executeQuery().next()).isTrue();
      return statement;
    }
  }

  private List<Integer> numbers() {
    return jdbc.query(c -> c.prepareStatement(ALL), (row, i) -> row.getInt(1));
  }
}

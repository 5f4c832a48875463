package pass.controller.backup;

import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.ResultSetExtractor;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.Schema;

/**
 * The tables of both schemas, in one transaction on each database. They are read from the database,
 * so a migration needs no change here. Closing rolls back.
 */
final class Tables implements AutoCloseable {
  private static final String SEQUENCE =
      """
      SELECT pg_get_serial_sequence(quote_ident(table_name), column_name)
      FROM information_schema.columns
      WHERE table_schema = current_schema() AND table_name = ? AND is_identity = 'YES'""";

  private final Map<Schema, Connection> connections = new EnumMap<>(Schema.class);
  private final boolean isPostgres;

  Tables(Flags flags) throws SQLException {
    isPostgres = flags.database != null;
    Connection main = begin(flags, Schema.MAIN);
    connections.put(Schema.MAIN, main);
    try {
      connections.put(Schema.ALERTS, isPostgres ? main : begin(flags, Schema.ALERTS));
    } catch (SQLException | RuntimeException e) {
      main.close();
      throw e;
    }
  }

  Connection connection(Schema schema) {
    return connections.get(schema);
  }

  JdbcClient sql(Schema schema) {
    return JdbcClient.create(new SingleConnectionDataSource(connection(schema), true));
  }

  /** Each comes after those that it refers to. The history of migrations is not among them. */
  List<String> names(Schema schema) {
    String query =
        isPostgres
            ? "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
            : "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    Set<String> ordered = new LinkedHashSet<>();
    sql(schema).sql(query).query(String.class).list().stream()
        .filter(name -> Schema.of(name) == schema && !name.equals(schema.historyTable))
        .sorted()
        .forEach(name -> addAfterParents(name, ordered));
    return List.copyOf(ordered);
  }

  List<Column> columns(String table) {
    ResultSetExtractor<List<Column>> describe =
        rows -> {
          ResultSetMetaData shape = rows.getMetaData();
          List<Column> columns = new ArrayList<>();
          for (int i = 1; i <= shape.getColumnCount(); i++) {
            columns.add(Column.of(shape.getColumnName(i), shape.getColumnTypeName(i)));
          }
          return columns;
        };
    return sql(Schema.of(table)).sql("SELECT * FROM " + quoted(table) + " LIMIT 0").query(describe);
  }

  /** Empty unless the table has handed out an id. */
  Optional<Long> lastId(String table) {
    JdbcClient sql = sql(Schema.of(table));
    if (isPostgres) {
      return sequence(table)
          .map(name -> "SELECT last_value FROM " + name + " WHERE is_called")
          .flatMap(query -> sql.sql(query).query(Long.class).optional());
    }
    if (sql.sql("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'")
        .query()
        .listOfRows()
        .isEmpty()) {
      return Optional.empty();
    }
    return sql.sql("SELECT seq FROM sqlite_sequence WHERE name = ?")
        .param(table)
        .query(Long.class)
        .optional();
  }

  void setLastId(String table, long id) {
    JdbcClient sql = sql(Schema.of(table));
    if (isPostgres) {
      String sequence = sequence(table).orElseThrow();
      sql.sql("SELECT setval(?::regclass, ?)").params(sequence, id).query().listOfRows();
    } else {
      sql.sql("DELETE FROM sqlite_sequence WHERE name = ?").param(table).update();
      sql.sql("INSERT INTO sqlite_sequence VALUES (?, ?)").params(table, id).update();
    }
  }

  /** The main schema last: until then, no controller would take the data for whole. */
  void commit() throws SQLException {
    connection(Schema.ALERTS).commit();
    connection(Schema.MAIN).commit();
  }

  static String quoted(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  @Override
  public void close() throws SQLException {
    try {
      connection(Schema.ALERTS).close();
    } finally {
      connection(Schema.MAIN).close();
    }
  }

  private Connection begin(Flags flags, Schema schema) throws SQLException {
    Connection connection = Database.unpooled(flags, schema).getConnection();
    if (isPostgres) {
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    }
    connection.setAutoCommit(false);
    return connection;
  }

  private Optional<String> sequence(String table) {
    return sql(Schema.of(table)).sql(SEQUENCE).param(table).query(String.class).optional();
  }

  private void addAfterParents(String table, Set<String> ordered) {
    String parents =
        isPostgres
            ? "SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid"
                + " WHERE conrelid = quote_ident(?)::regclass"
            : "SELECT \"table\" FROM pragma_foreign_key_list(?)";
    sql(Schema.of(table)).sql(parents).param(table).query(String.class).list().stream()
        .filter(parent -> !parent.equals(table))
        .sorted()
        .forEach(parent -> addAfterParents(parent, ordered));
    ordered.add(table);
  }
}

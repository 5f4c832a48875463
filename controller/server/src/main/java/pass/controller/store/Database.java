package pass.controller.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.stereotype.Component;
import pass.controller.settings.Flags;

/** The pool of connections to SQLite or PostgreSQL, with the schema up to date. */
@Component
public final class Database implements AutoCloseable {
  public static final FileAttribute<?> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

  private final HikariDataSource pool;
  private final boolean isPostgres;

  public Database(Flags flags) {
    isPostgres = flags.database != null;
    createPrivately(flags.data);
    HikariConfig config = isPostgres ? postgres(flags.database) : sqlite(flags.data);
    config.setMaximumPoolSize(16);
    config.setMinimumIdle(2);
    config.setConnectionTimeout(5000);
    pool = new HikariDataSource(config);
    try {
      // An upgrade that stopped halfway would leave data that neither release opens.
      if (isPostgres || Files.exists(flags.data.resolve(Schema.ALERTS.sqliteFile))) {
        Schema.ALERTS.refuseNewer(isPostgres ? pool : unpooled(flags, Schema.ALERTS), isPostgres);
      }
      Schema.MAIN.migrate(pool, isPostgres);
    } catch (RuntimeException e) {
      pool.close();
      throw e;
    }
  }

  public boolean isPostgres() {
    return isPostgres;
  }

  public DataSource pool() {
    return pool;
  }

  /** For a command that would otherwise make an empty database and work on that. */
  public static void requireFile(Flags flags) {
    if (flags.database == null && !Files.exists(flags.data.resolve(Schema.MAIN.sqliteFile))) {
      throw new IllegalArgumentException(
          "there is no database in " + flags.data + "; name it with --data");
    }
  }

  /** Connections to a schema as it is, without an upgrade. */
  public static DataSource unpooled(Flags flags, Schema schema) {
    if (flags.database != null) {
      return new DriverManagerDataSource(postgres(flags.database).getJdbcUrl());
    }
    TemporaryFiles.placeSqliteLibrary(flags.data);
    createPrivately(flags.data);
    var settings = new Properties();
    settings.setProperty("foreign_keys", "true");
    settings.setProperty("busy_timeout", "10000");
    return new DriverManagerDataSource(sqliteUrl(flags.data, schema), settings);
  }

  public static String sqliteUrl(Path data, Schema schema) {
    return "jdbc:sqlite:" + privateFile(data.resolve(schema.sqliteFile)).toUri();
  }

  /**
   * Makes an empty file for SQLite that only its owner can read, whatever the directory allows.
   * SQLite gives its journals the same permissions.
   */
  private static Path privateFile(Path file) {
    try {
      return Files.createFile(file, OWNER_ONLY);
    } catch (FileAlreadyExistsException e) {
      return file;
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot make the file " + file + ": " + e);
    }
  }

  Connection connectOutsidePool() throws SQLException {
    return DriverManager.getConnection(pool.getJdbcUrl(), pool.getDataSourceProperties());
  }

  @Override
  public void close() {
    pool.close();
  }

  private static HikariConfig sqlite(Path data) {
    TemporaryFiles.placeSqliteLibrary(data);
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(sqliteUrl(data, Schema.MAIN));
    config.addDataSourceProperty("journal_mode", "WAL");
    config.addDataSourceProperty("synchronous", "FULL");
    config.addDataSourceProperty("foreign_keys", "true");
    config.addDataSourceProperty("busy_timeout", "10000");
    config.addDataSourceProperty("jdbc.get_generated_keys", "false");
    config.setDataSource(
        ReusingConnection.source(config.getJdbcUrl(), config.getDataSourceProperties()));
    return config;
  }

  private static HikariConfig postgres(String url) {
    if (!url.startsWith("jdbc:postgresql:")) {
      throw new IllegalArgumentException(
          "--database takes a URL such as jdbc:postgresql://HOST/NAME?user=USER");
    }
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    config.addDataSourceProperty("ApplicationName", "pass-controller");
    config.addDataSourceProperty("reWriteBatchedInserts", "true");
    config.addDataSourceProperty("tcpKeepAlive", "true");
    config.addDataSourceProperty("socketTimeout", "300");
    // A commit is on disk before it is reported, and a replica that hangs gives up its locks.
    config.setConnectionInitSql(
        """
        SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
        SET idle_in_transaction_session_timeout = '60s'
        """);
    return config;
  }

  static void createPrivately(Path data) {
    try {
      Files.createDirectories(
          data, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot make the directory " + data + ": " + e);
    }
  }
}

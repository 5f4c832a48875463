package pass.controller.alerts;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.function.Function;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.Schema;

/**
 * Alerts have their own connections, and on SQLite their own file, so that no flood and no search
 * makes a policy wait. One connection writes, and others read.
 */
@Component
final class AlertDatabase implements AutoCloseable {
  static final int READERS = 12;

  private final boolean isPostgres;
  private final HikariDataSource readers;
  private final HikariDataSource writer;
  private final JdbcTemplate writing;
  private final TransactionTemplate transactions;
  private final JdbcClient reader;

  /** The {@code main} database is migrated first, since it must find its schema empty. */
  AlertDatabase(Flags flags, Database main) {
    isPostgres = main.isPostgres();
    readers = pool(flags, "alert-readers", READERS);
    try {
      Schema.ALERTS.migrate(readers, isPostgres);
      writer = pool(flags, "alert-writer", 1);
    } catch (RuntimeException e) {
      readers.close();
      throw e;
    }
    writing = new JdbcTemplate(writer);
    transactions = new TransactionTemplate(new JdbcTransactionManager(writer));
    reader = JdbcClient.create(readers);
  }

  /** A transaction that shuts out every other writer of alerts, of any replica. */
  <T> T write(Function<JdbcClient, T> work) {
    return transactions.execute(
        status -> {
          writing.update("UPDATE alert_sequence SET last_id = last_id");
          return work.apply(JdbcClient.create(writing));
        });
  }

  /** For use within {@link #write}. */
  JdbcTemplate batches() {
    return writing;
  }

  /** For quick queries. What may scan goes through {@link Scans}. */
  JdbcClient reader() {
    return reader;
  }

  DataSource readers() {
    return readers;
  }

  @Override
  public void close() {
    writer.close();
    readers.close();
  }

  private HikariDataSource pool(Flags flags, String name, int size) {
    var config = new HikariConfig();
    config.setPoolName(name);
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(1);
    if (isPostgres) {
      config.setJdbcUrl(flags.database);
      config.addDataSourceProperty("ApplicationName", "pass-controller " + name);
      config.addDataSourceProperty("reWriteBatchedInserts", "true");
      config.addDataSourceProperty("tcpKeepAlive", "true");
      config.addDataSourceProperty("socketTimeout", "300");
      // A commit is on disk before it is reported, and a replica that hangs gives up its lock.
      // One tenant may have a million times the alerts of another, so no plan suits all.
      config.setConnectionInitSql(
          """
          SELECT set_config('synchronous_commit', 'on', false)
          WHERE current_setting('synchronous_commit') = 'off';
          SET idle_in_transaction_session_timeout = '20s';
          SET plan_cache_mode = force_custom_plan""");
    } else {
      config.setJdbcUrl(Database.sqliteUrl(flags.data, Schema.ALERTS));
      config.addDataSourceProperty("journal_mode", "WAL");
      config.addDataSourceProperty("synchronous", "FULL");
      config.addDataSourceProperty("busy_timeout", "10000");
      config.addDataSourceProperty("journal_size_limit", String.valueOf(64 << 20));
      config.addDataSourceProperty("jdbc.get_generated_keys", "false");
      if (size == 1) {
        // Each tenant's end of each index is a page that is written again and again.
        config.addDataSourceProperty("cache_size", "-32768");
        config.setConnectionInitSql("PRAGMA wal_autocheckpoint = 10000");
      }
    }
    return new HikariDataSource(config);
  }
}

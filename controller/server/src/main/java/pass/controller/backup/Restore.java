package pass.controller.backup;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.Schema;

/**
 * Fills a database that no controller has used. It gets the backup's version of the schema, which
 * the next start upgrades as it would any other.
 */
public final class Restore {
  private Restore() {}

  /** Returns the number of rows. After a failure the database holds none, and may be used again. */
  public static long read(Flags flags, Path file) {
    try {
      BackupReader.Summary backup = BackupReader.read(file, new BackupReader.Visitor() {});
      try (Tables tables = new Tables(flags)) {
        refuseUsed(flags, tables);
      }
      migrate(flags, file, backup.head());
      try (Tables tables = new Tables(flags)) {
        // A controller that starts meanwhile waits for this lock, or has been seen.
        tables.sql(Schema.MAIN).sql("UPDATE head SET history = history").update();
        refuseUsed(flags, tables);
        Loader.load(tables, file);
        partFromLostTime(tables);
        tables.commit();
      }
      return backup.rows();
    } catch (SQLException e) {
      // That of a batch quotes its values.
      SQLException cause = e.getNextException() == null ? e : e.getNextException();
      throw new IllegalStateException("cannot restore " + file + ": " + cause.getMessage());
    }
  }

  private static void refuseUsed(Flags flags, Tables tables) {
    if (hasRow(tables, "head", "history <> ''")
        || hasRow(tables, "alert_sequence", "last_id > 0")) {
      throw new IllegalArgumentException(
          "a restore replaces no data; "
              + (flags.database == null
                  ? flags.data + " has some, so move it away or name another --data"
                  : "this database has some, so name a new one"));
    }
  }

  private static boolean hasRow(Tables tables, String table, String condition) {
    Schema schema = Schema.of(table);
    String query = "SELECT count(*) FROM %s WHERE %s".formatted(table, condition);
    return tables.names(schema).contains(table)
        && tables.sql(schema).sql(query).query(Long.class).single() > 0;
  }

  private static void migrate(Flags flags, Path file, Lines.Head head) {
    boolean isPostgres = flags.database != null;
    for (Schema schema : Schema.values()) {
      Map<String, Integer> known = schema.migrations(Database.unpooled(flags, schema), isPostgres);
      for (Lines.Migration ran : migrations(file, head, schema)) {
        if (!Integer.valueOf(ran.checksum()).equals(known.get(ran.version()))) {
          throw BackupReader.newer(file, "schema version " + ran.version());
        }
      }
    }
    for (Schema schema : Schema.values()) {
      List<Lines.Migration> ran = migrations(file, head, schema);
      String version = ran.get(ran.size() - 1).version();
      schema.migrateTo(version, Database.unpooled(flags, schema), isPostgres);
    }
  }

  private static List<Lines.Migration> migrations(Path file, Lines.Head head, Schema schema) {
    List<Lines.Migration> ran = head.migrations() == null ? null : head.migrations().get(schema);
    if (ran == null || ran.isEmpty()) {
      throw BackupReader.damaged(file, "it names no version");
    }
    return ran;
  }

  /** Agents remember what happened after the backup, and the database must not take it for new. */
  private static void partFromLostTime(Tables tables) {
    JdbcClient sql = tables.sql(Schema.MAIN);
    // Revisions are numbered again from the backup's, so each device is sent everything.
    sql.sql("UPDATE devices SET applied = 0, replica = NULL").update();
    sql.sql("DELETE FROM replicas").update();
    tables.sql(Schema.ALERTS).sql("UPDATE alert_outlet SET held_until = 0").update();
    // Spools may hold alerts under the uids of tenants that the backup lacks, and no new tenant
    // may get those. Tenants are made less often than each millisecond, so the clock is past every
    // uid, also those that followed an earlier restore.
    long lastUid = tables.lastId("tenants").orElse(0L);
    tables.setLastId("tenants", Math.max(lastUid + 1_000_000, System.currentTimeMillis()));
  }
}

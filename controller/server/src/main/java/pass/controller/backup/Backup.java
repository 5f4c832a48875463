package pass.controller.backup;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPOutputStream;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.Schema;

/** Writes one moment of the database to a file. It only reads, and holds up no writer. */
public final class Backup {
  private final Tables tables;
  private final OutputStream out;
  private long rows;

  private Backup(Tables tables, OutputStream out) {
    this.tables = tables;
    this.out = out;
  }

  /** Returns the number of rows, once they are on the disk. */
  public static long write(Flags flags, Path file) {
    Database.requireFile(flags);
    try (Tables tables = new Tables(flags)) {
      Lines.Head head = head(tables);
      FileChannel channel =
          FileChannel.open(
              file,
              Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              Database.OWNER_ONLY);
      try (channel;
          var gzip = new GZIPOutputStream(Channels.newOutputStream(channel), 1 << 16)) {
        long rows = new Backup(tables, new BufferedOutputStream(gzip, 1 << 16)).writeAll(head);
        gzip.finish();
        channel.force(true);
        try (FileChannel folder = FileChannel.open(file.toAbsolutePath().getParent())) {
          folder.force(true);
        }
        return rows;
      } catch (IOException | SQLException | RuntimeException e) {
        Files.delete(file);
        throw e;
      }
    } catch (FileAlreadyExistsException e) {
      throw new IllegalArgumentException(file + " exists, and a backup replaces no file");
    } catch (IOException e) {
      throw new IllegalStateException("cannot write " + file + ": " + e);
    } catch (SQLException e) {
      throw new IllegalStateException("cannot read the database: " + e.getMessage());
    }
  }

  /**
   * A transaction sees the moment of its first read. On SQLite, that of the alerts must be the
   * earlier one, so that no alert is of a tenant that the backup has not heard of.
   */
  private static Lines.Head head(Tables tables) {
    Map<Schema, List<Lines.Migration>> migrations = new EnumMap<>(Schema.class);
    for (Schema schema : List.of(Schema.ALERTS, Schema.MAIN)) {
      if (tables.names(schema).isEmpty()) {
        throw new IllegalArgumentException("no controller has used this database");
      }
      String query = "SELECT version, checksum FROM %s WHERE type = 'SQL' ORDER BY installed_rank";
      migrations.put(
          schema,
          tables
              .sql(schema)
              .sql(query.formatted(schema.historyTable))
              .query(Lines.Migration.class)
              .list());
    }
    return new Lines.Head(Lines.PROGRAM, Lines.FORMAT, Instant.now().toString(), migrations);
  }

  private long writeAll(Lines.Head head) throws IOException, SQLException {
    writeLine(head);
    for (Schema schema : Schema.values()) {
      for (String table : tables.names(schema)) {
        writeTable(schema, table);
      }
    }
    writeLine(new Lines.End(rows));
    out.flush();
    return rows;
  }

  private void writeTable(Schema schema, String table) throws IOException, SQLException {
    List<Column> columns = tables.columns(table);
    List<String> names = columns.stream().map(Column::name).toList();
    writeLine(new Lines.Section(table, names, tables.lastId(table).orElse(null)));
    try (Statement query = tables.connection(schema).createStatement()) {
      // A row of the main schema may be a whole rule set.
      query.setFetchSize(schema == Schema.MAIN ? 16 : 1000);
      try (ResultSet row = query.executeQuery("SELECT * FROM " + Tables.quoted(table))) {
        for (; row.next(); rows++) {
          Object[] values = new Object[columns.size()];
          for (int i = 0; i < values.length; i++) {
            values[i] = columns.get(i).read(row, i + 1);
          }
          writeLine(values);
        }
      }
    }
  }

  private void writeLine(Object line) throws IOException {
    out.write(Lines.JSON.writeValueAsBytes(line));
    out.write('\n');
  }
}

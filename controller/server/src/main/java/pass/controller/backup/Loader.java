package pass.controller.backup;

import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pass.controller.store.Schema;
import tools.jackson.databind.JsonNode;

/** Puts a backup's rows into tables of the same version. No name in the file becomes SQL. */
final class Loader implements BackupReader.Visitor {
  private static final int BATCH_CHARACTERS = 1 << 20;

  private final Tables tables;
  private final Path file;
  private final Set<String> awaited = new HashSet<>();
  private List<Column> columns = List.of();
  private @Nullable PreparedStatement insert;
  private long batched;

  private Loader(Tables tables, Path file) {
    this.tables = tables;
    this.file = file;
    for (Schema schema : Schema.values()) {
      awaited.addAll(tables.names(schema));
    }
  }

  static void load(Tables tables, Path file) throws SQLException {
    Loader loader = new Loader(tables, file);
    BackupReader.read(file, loader);
    loader.endSection();
    if (!loader.awaited.isEmpty()) {
      throw BackupReader.damaged(file, "it lacks the tables " + loader.awaited);
    }
  }

  @Override
  public void section(Lines.Section section) throws SQLException {
    endSection();
    String table = section.table();
    columns = awaited.remove(table) ? tables.columns(table) : List.of();
    if (columns.isEmpty()
        || !columns.stream().map(Column::name).toList().equals(section.columns())) {
      throw BackupReader.damaged(file, "the table " + table + " does not fit its version");
    }
    // Migrations leave first rows in some.
    tables.sql(Schema.of(table)).sql("DELETE FROM " + Tables.quoted(table)).update();
    if (section.lastId() != null) {
      tables.setLastId(table, section.lastId());
    }
    String places = String.join(",", Collections.nCopies(columns.size(), "?"));
    insert =
        tables
            .connection(Schema.of(table))
            .prepareStatement("INSERT INTO %s VALUES (%s)".formatted(Tables.quoted(table), places));
  }

  @Override
  public void row(JsonNode values, int size) throws SQLException {
    if (insert == null || values.size() != columns.size()) {
      throw BackupReader.damaged(file, "a row does not fit its table");
    }
    for (int i = 0; i < columns.size(); i++) {
      columns.get(i).bind(insert, i + 1, values.get(i));
    }
    insert.addBatch();
    batched += size;
    if (batched >= BATCH_CHARACTERS) {
      insert.executeBatch();
      batched = 0;
    }
  }

  private void endSection() throws SQLException {
    if (insert != null) {
      insert.executeBatch();
      insert.close();
    }
  }
}

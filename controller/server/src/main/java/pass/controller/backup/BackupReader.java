package pass.controller.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads a backup through, and fails unless it is whole. */
final class BackupReader {
  interface Visitor {
    default void section(Lines.Section section) throws SQLException {}

    /** {@code size} is that of its text. */
    default void row(JsonNode values, int size) throws SQLException {}
  }

  record Summary(Lines.Head head, long rows) {}

  private BackupReader() {}

  static Summary read(Path file, Visitor visitor) throws SQLException {
    try (InputStream packed = Files.newInputStream(file);
        var lines =
            new BufferedReader(
                new InputStreamReader(new GZIPInputStream(packed, 1 << 16), UTF_8))) {
      Lines.Head head = head(file, Lines.JSON.readTree(next(lines)));
      for (long rows = 0; ; ) {
        String text = next(lines);
        JsonNode line = Lines.JSON.readTree(text);
        if (line.isArray()) {
          visitor.row(line, text.length());
          rows++;
        } else if (line.has("table")) {
          visitor.section(Lines.JSON.treeToValue(line, Lines.Section.class));
        } else if (line.path("rows").asLong(-1) == rows && lines.readLine() == null) {
          return new Summary(head, rows); // That last read has compared gzip's checksum.
        } else {
          throw damaged(file, "its rows are not all there");
        }
      }
    } catch (EOFException e) {
      throw damaged(file, "it is cut short");
    } catch (ZipException e) {
      throw damaged(file, e.getMessage());
    } catch (JacksonException e) {
      throw damaged(file, "a line is unreadable"); // The message could quote a key.
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read " + file + ": " + e);
    }
  }

  static IllegalArgumentException damaged(Path file, String why) {
    return new IllegalArgumentException(
        "%s is damaged, or is no backup of pass-controller: %s".formatted(file, why));
  }

  static IllegalArgumentException newer(Path file, String what) {
    return new IllegalArgumentException(
        "%s has %s, from a newer release; restore it with that release".formatted(file, what));
  }

  private static Lines.Head head(Path file, JsonNode line) {
    if (!line.path("backup").asString("").equals(Lines.PROGRAM)) {
      throw damaged(file, "its first line is another's");
    }
    if (line.path("format").asInt(0) > Lines.FORMAT) {
      throw newer(file, "format " + line.get("format"));
    }
    return Lines.JSON.treeToValue(line, Lines.Head.class);
  }

  private static String next(BufferedReader lines) throws IOException {
    String line = lines.readLine();
    if (line == null) {
      throw new EOFException();
    }
    return line;
  }
}

package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringWriter;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The process's surroundings. Alerts hold what attackers wrote, so no text is printed raw. */
record Terminal(InputStream in, PrintWriter out, PrintWriter err, Map<String, String> environment) {
  static Terminal ofProcess() {
    return new Terminal(
        System.in, writer(FileDescriptor.out), writer(FileDescriptor.err), System.getenv());
  }

  void say(String line) {
    out.println(harmless(line));
  }

  void note(String line) {
    err.println(harmless(line));
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  /** A file's bytes, or those of standard input for "-". */
  byte[] read(String file, int mostMebibytes) {
    try (InputStream source = file.equals("-") ? in : new FileInputStream(file)) {
      byte[] bytes = source.readNBytes((mostMebibytes << 20) + 1);
      if (bytes.length > mostMebibytes << 20) {
        throw Failure.usage("%s is over %d MiB".formatted(file, mostMebibytes));
      }
      return bytes;
    } catch (IOException e) {
      throw Failure.usage("cannot read " + e.getMessage());
    }
  }

  /** The same as text, which is UTF-8 unless a byte order mark says otherwise. */
  String readText(String file, int mostMebibytes) {
    var text = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(read(file, mostMebibytes)))) {
      reader.transferTo(text);
      if (text.getBuffer().indexOf("\0") < 0) {
        return text.toString();
      }
    } catch (IOException e) {
      throw notText(file);
    }
    throw notText(file);
  }

  static String nameOf(String file) {
    return file.equals("-") ? "(standard input)" : file;
  }

  private static Failure notText(String file) {
    return Failure.usage(nameOf(file) + ": this is not UTF-8; save it as that");
  }

  /** Escapes, as JSON does, whatever could move the cursor, hide text or turn it round. */
  static String harmless(String text) {
    StringBuilder shown = new StringBuilder();
    for (int point : text.codePoints().toArray()) {
      for (char unit : Character.toChars(point)) {
        shown.append(isHarmful(point) ? "\\u%04x".formatted((int) unit) : unit);
      }
    }
    return shown.toString();
  }

  static boolean isHarmful(int point) {
    int type = Character.getType(point);
    return type == Character.CONTROL
        || type == Character.FORMAT
        || type == Character.SURROGATE
        || type == Character.LINE_SEPARATOR
        || type == Character.PARAGRAPH_SEPARATOR;
  }

  // System.out would hide that the reader of a pipe has gone.
  private static PrintWriter writer(FileDescriptor descriptor) {
    return new PrintWriter(new FileOutputStream(descriptor), true, UTF_8);
  }
}

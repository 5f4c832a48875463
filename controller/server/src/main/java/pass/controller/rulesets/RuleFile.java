package pass.controller.rulesets;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.util.List;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** One file of a rule set, byte for byte. Its name is never a path. */
@SuppressWarnings("ArrayRecordComponent") // Tens of megabytes, which nobody compares or changes.
public record RuleFile(String name, byte[] data) {
  /** For people to read, in the encodings that the engine knows. */
  List<String> lines() {
    var text = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(data))) {
      reader.transferTo(text);
    } catch (IOException notUnicode) {
      return new String(data, Charset.forName("windows-1252")).lines().toList();
    }
    return text.toString().lines().toList();
  }
}

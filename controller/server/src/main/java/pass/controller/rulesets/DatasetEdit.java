package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Problem;
import pass.controller.web.SavedText;

/** Lines to add to a dataset, and values to take out. A value is known by how it is written. */
record DatasetEdit(@Nullable List<String> add, @Nullable List<String> remove) {
  private static final String BYTE_ORDER_MARK = asBytes("\uFEFF");

  /** An added line replaces the one with the same value, and so can change its score. */
  byte[] applyTo(Dataset.Type type, byte[] before) {
    List<String> added = lines("/add", add);
    Set<String> going =
        Stream.concat(added.stream(), lines("/remove", remove).stream())
            .map(line -> value(type, line))
            .collect(toSet());
    Stream<String> kept = read(before).lines().filter(line -> !going.contains(value(type, line)));
    var text = new StringBuilder();
    Stream.concat(kept, added.stream()).forEach(line -> text.append(line).append('\n'));
    return text.toString().getBytes(ISO_8859_1);
  }

  /** Text is handled with a character for each byte, so that bytes which are not UTF-8 stay. */
  private static String asBytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private static String read(byte[] file) {
    Charset charset = SavedText.charset(file);
    return charset.equals(UTF_8)
        ? new String(file, ISO_8859_1)
        : asBytes(new String(file, charset));
  }

  private static List<String> lines(String pointer, @Nullable List<String> given) {
    List<String> lines = given == null ? List.of() : given;
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i);
      if (line == null
          || line.isBlank()
          || line.lines().count() > 1
          || line.strip().startsWith("#")) {
        throw Problem.invalid(pointer + "/" + i, "expected one line with a value");
      }
    }
    return lines.stream().map(line -> asBytes(line.strip())).toList();
  }

  private static String value(Dataset.Type type, String line) {
    int start = line.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
    String text = line.substring(start).strip();
    if (type == Dataset.Type.text) {
      return text;
    }
    start = text.startsWith("\"") || text.startsWith("\\") ? 1 : 0;
    int end = start;
    while (end < text.length() && ",;#\" \t".indexOf(text.charAt(end)) < 0) {
      end++;
    }
    String value = text.substring(start, end);
    return type == Dataset.Type.string ? value : value.toLowerCase(Locale.ROOT);
  }
}

package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Problem;

/** Lines to add to a dataset, and values to take out. A value is known by how it is written. */
record DatasetEdit(@Nullable List<String> add, @Nullable List<String> remove) {
  /** An added line replaces the one with the same value, and so can change its score. */
  byte[] applyTo(Dataset.Type type, byte[] before) {
    List<String> added = lines("/add", add);
    Set<String> going =
        Stream.concat(added.stream(), lines("/remove", remove).stream())
            .map(line -> value(type, line))
            .collect(toSet());
    Stream<String> kept =
        new String(before, UTF_8).lines().filter(line -> !going.contains(value(type, line)));
    var text = new StringBuilder();
    Stream.concat(kept, added.stream()).forEach(line -> text.append(line).append('\n'));
    return text.toString().getBytes(UTF_8);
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
    return lines.stream().map(String::strip).toList();
  }

  private static String value(Dataset.Type type, String line) {
    String text = line.strip();
    if (type == Dataset.Type.text) {
      return text;
    }
    int end = 0;
    while (end < text.length() && ", \t".indexOf(text.charAt(end)) < 0) {
      end++;
    }
    String value = text.substring(0, end);
    return type == Dataset.Type.string ? value : value.toLowerCase(Locale.ROOT);
  }
}

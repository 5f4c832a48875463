package pass.ctl;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** Columns for people. Each is written HEADING=pointer, or as the name of a member. */
final class Table {
  private static final int MOST_WIDTH = 60;

  private final Terminal terminal;
  private final List<String> headings = new ArrayList<>();
  private final List<String> pointers = new ArrayList<>();
  private final int[] widths;
  private boolean hasBegun;

  Table(Terminal terminal, String columns) {
    this.terminal = terminal;
    for (String column : columns.split(" ", -1)) {
      String[] parts = column.split("=", 2);
      headings.add(parts[0].toUpperCase(Locale.ROOT));
      pointers.add("/" + parts[parts.length - 1]);
    }
    widths = new int[headings.size()];
  }

  /** Further calls add rows under the same heading. */
  void print(Iterable<JsonNode> items) {
    List<List<String>> rows = new ArrayList<>(hasBegun ? List.of() : List.of(headings));
    hasBegun = true;
    for (JsonNode item : items) {
      rows.add(pointers.stream().map(at -> Terminal.harmless(cell(item.at(at)))).toList());
    }
    for (List<String> row : rows) {
      Arrays.setAll(widths, i -> Math.max(widths[i], Math.min(row.get(i).length(), MOST_WIDTH)));
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i))
            .append(" ".repeat(Math.max(0, widths[i] - row.get(i).length()) + 2));
      }
      terminal.say(line.toString().stripTrailing());
    }
  }

  static String cell(JsonNode value) {
    if (value.isMissingNode() || value.isNull() || (value.isContainer() && value.isEmpty())) {
      return "-";
    } else if (value.isArray()) {
      return value.valueStream().map(Table::inner).collect(joining(","));
    } else if (value.isObject()) {
      return value
          .propertyStream()
          .map(each -> each.getKey() + "=" + inner(each.getValue()))
          .collect(joining(" "));
    }
    return value.asString();
  }

  private static String inner(JsonNode value) {
    return value.isObject() ? "{" + cell(value) + "}" : cell(value);
  }
}

package pass.controller.alerts;

import static java.util.stream.Collectors.joining;

import java.util.List;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Alerts as RFC 4180 lines, in which no spreadsheet finds a formula. */
final class Csv {
  private static final List<JsonPointer> COLUMNS =
      List.of(
              "/id",
              "/timestamp",
              "/host",
              "/pass/tenant",
              "/pass/policy",
              "/event_type",
              "/alert/action",
              "/alert/signature_id",
              "/alert/severity",
              "/alert/signature",
              "/alert/category",
              "/drop/reason",
              "/proto",
              "/src_ip",
              "/src_port",
              "/dest_ip",
              "/dest_port",
              "/app_proto")
          .stream()
          .map(JsonPointer::compile)
          .toList();

  static final String HEADER =
      COLUMNS.stream()
          .map(column -> column.last().getMatchingProperty())
          .collect(joining(",", "", "\r\n"));

  private Csv() {}

  static String line(String json) {
    JsonNode event = JsonMapper.shared().readTree(json);
    return COLUMNS.stream().map(column -> cell(event.at(column))).collect(joining(",", "", "\r\n"));
  }

  private static String cell(JsonNode value) {
    if (value.isMissingNode() || value.isNull()) {
      return "";
    } else if (value.isNumber()) {
      return value.toString();
    }
    String text = Row.storable(value.isString() ? value.stringValue() : value.toString());
    String start = text.stripLeading();
    boolean isFormula = !start.isEmpty() && "=+-@＝＋－＠".indexOf(start.charAt(0)) >= 0;
    boolean startsWithControl = !text.isEmpty() && text.charAt(0) < ' ';
    // Always quoted: where a semicolon separates cells, one could start in the middle of a text.
    return (isFormula || startsWithControl ? "\"'" : "\"") + text.replace("\"", "\"\"") + '"';
  }
}

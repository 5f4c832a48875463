package pass.controller.alerts;

import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What is kept of a record that is too large: who, what and when, and how large it was. */
final class Abridged {
  private static final int MOST_TEXT = 1024;
  private static final List<String> TOP =
      List.of(
          "timestamp",
          "flow_id",
          "event_type",
          "src_ip",
          "src_port",
          "dest_ip",
          "dest_port",
          "proto",
          "app_proto",
          "host");
  private static final List<String> ALERT =
      List.of("action", "gid", "signature_id", "rev", "signature", "category", "severity");
  private static final List<String> PASS = List.of("tenant", "policy", "function", "would_block");

  private Abridged() {}

  static ObjectNode of(ObjectNode event, int size) {
    ObjectNode kept = copy(event, TOP, event.objectNode());
    if (event.has("alert")) {
      copy(event.get("alert"), ALERT, kept.putObject("alert"));
    }
    copy(event.path("pass"), PASS, kept.putObject("pass")).put("cut_from", size);
    return kept;
  }

  private static ObjectNode copy(JsonNode from, List<String> names, ObjectNode to) {
    for (String name : names) {
      JsonNode value = from.path(name);
      if (value.isString()) {
        String text = value.stringValue();
        to.put(name, text.substring(0, Math.min(text.length(), MOST_TEXT)));
      } else if (value.isNumber() || value.isBoolean()) {
        to.set(name, value);
      }
    }
    return to;
  }
}

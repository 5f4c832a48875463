package pass.controller.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/** JSON with one value on each line, so that a line in a message names a member. */
final class LinedJson {
  private record Place(@Nullable Place parent, String member) {
    String pointer() {
      return parent == null ? "" : Json.pointer(parent.pointer(), member);
    }
  }

  private final StringBuilder text = new StringBuilder();
  private final List<Place> lines = new ArrayList<>();

  LinedJson(JsonNode root) {
    write(root, new Place(null, ""));
  }

  byte[] bytes() {
    return text.toString().getBytes(UTF_8);
  }

  /** Lines count from 1. Any other number stands for the whole. */
  String pointerAt(int line) {
    return line < 1 || line > lines.size() ? "" : lines.get(line - 1).pointer();
  }

  private void write(JsonNode node, Place place) {
    lines.add(place);
    String separator = "\n";
    if (node.isObject()) {
      text.append('{');
      for (Map.Entry<String, JsonNode> member : node.properties()) {
        text.append(separator);
        quote(member.getKey());
        text.append(": ");
        write(member.getValue(), new Place(place, member.getKey()));
        separator = ",\n";
      }
      text.append('}');
    } else if (node.isArray()) {
      text.append('[');
      for (int i = 0; i < node.size(); i++) {
        text.append(separator);
        write(node.get(i), new Place(place, Integer.toString(i)));
        separator = ",\n";
      }
      text.append(']');
    } else if (node.isString()) {
      quote(node.asString());
    } else {
      text.append(node.isNull() ? "null" : node.asString());
    }
  }

  // The agent reads it as YAML, which has more line breaks than JSON, and no escaped surrogates.
  private void quote(String value) {
    text.append('"');
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if ((c >= ' ' && c <= '~' && c != '"' && c != '\\') || Character.isSurrogate(c)) {
        text.append(c);
      } else {
        text.append("\\u").append(HexFormat.of().toHexDigits(c));
      }
    }
    text.append('"');
  }
}

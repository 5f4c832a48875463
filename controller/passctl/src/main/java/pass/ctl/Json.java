package pass.ctl;

import java.util.List;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** JSON trees, and their text. */
final class Json {
  static final JsonMapper MAPPER = new JsonMapper();

  private Json() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  /** From names and values in turn. A null value is left out. */
  static ObjectNode of(Object... members) {
    ObjectNode object = object();
    for (int i = 0; i + 1 < members.length; i += 2) {
      if (members[i + 1] != null) {
        object.set((String) members[i], MAPPER.valueToTree(members[i + 1]));
      }
    }
    return object;
  }

  /** A missing node if it is not JSON, such as a proxy's error page. */
  static JsonNode parse(byte[] bytes) {
    try {
      return MAPPER.readTree(bytes);
    } catch (JacksonException e) {
      return MAPPER.missingNode();
    }
  }

  static String pointer(String base, String member) {
    return base + "/" + member.replace("~", "~0").replace("/", "~1");
  }

  static List<String> yamlLines(JsonNode node) {
    DumperOptions options = new DumperOptions();
    options.setIndicatorIndent(2);
    options.setIndentWithIndicator(true);
    options.setSplitLines(false);
    options.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
    // YAML's own escapes keep the meaning, which those of the terminal would not.
    options.setAllowUnicode(node.toString().codePoints().noneMatch(Terminal::isHarmful));
    return new Yaml(options).dump(MAPPER.treeToValue(node, Object.class)).lines().toList();
  }
}

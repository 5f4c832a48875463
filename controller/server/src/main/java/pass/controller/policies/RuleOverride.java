package pass.controller.policies;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pass.controller.web.Described;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A change to one rule that outlives updates of its set. */
@Described("Override")
record RuleOverride(@JsonValue ObjectNode json) {
  static final String USUAL_GID = "1";

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  RuleOverride {}

  static List<RuleOverride> allOf(Config config) {
    List<RuleOverride> all = new ArrayList<>();
    collect(config.overrides(), all);
    return all;
  }

  static Optional<RuleOverride> find(Config config, String key) {
    return allOf(config).stream().filter(each -> each.key().equals(key)).findFirst();
  }

  static String key(String gid, String sid) {
    return gid.equals(USUAL_GID) ? sid : gid + ":" + sid;
  }

  String key() {
    return key(json.path("gid").asString(USUAL_GID), json.path("sid").asString(""));
  }

  // A document may give one item for a list, or lists within it.
  private static void collect(JsonNode node, List<RuleOverride> all) {
    if (node instanceof ObjectNode object) {
      all.add(new RuleOverride(object));
    } else {
      node.forEach(item -> collect(item, all));
    }
  }
}

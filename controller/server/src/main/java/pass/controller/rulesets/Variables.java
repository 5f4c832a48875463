package pass.controller.rulesets;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.Map;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/** The variables that rules meet on a device, layered as protocol/tables.md says. */
final class Variables {
  private Variables() {}

  /** From tables with one tenant, or with none for the operator's alone. */
  static Map<String, String> of(String tables) {
    JsonNode root = Json.parse(tables);
    JsonNode tenant = root.at("/tenants/0");
    var variables = new HashMap<String, String>();
    putAll(root.at("/device/variables"), variables);
    if (!tenant.isMissingNode()) {
      var prefixes =
          tenant.path("scope").valueStream().map(scope -> scope.get("prefix").asString());
      variables.put("HOME_NET", prefixes.collect(joining(",", "[", "]")));
      variables.put("EXTERNAL_NET", "[any,!$HOME_NET]");
      putAll(tenant.path("variables"), variables);
    }
    return variables;
  }

  private static void putAll(JsonNode layer, Map<String, String> variables) {
    layer.forEachEntry((name, value) -> variables.put(name, value.asString()));
  }
}

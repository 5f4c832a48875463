package pass.controller.policies;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import pass.controller.access.Space;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import tools.jackson.databind.JsonNode;

/**
 * What the agent made of one space's policies.
 *
 * @param entries how many they take
 * @param samples one entry of each enabled policy, by its name; only their matches differ
 */
record Compiled(
    RuleCatalogue.Bindings bindings,
    int entries,
    Map<String, JsonNode> samples,
    List<Notice> warnings) {
  static Compiled of(Space space, String tables, List<Notice> warnings) {
    JsonNode root = Json.parse(tables);
    Map<String, JsonNode> samples = new LinkedHashMap<>();
    int entries = 0;
    for (JsonNode entry : root.path("entries")) {
      String policy = entry.path("policy").asString();
      if ((entry.path("tenant").asInt() == 0) == space.isOperator() && !policy.equals("default")) {
        samples.putIfAbsent(policy, entry);
        entries++;
      }
    }
    Map<String, String> variables = new TreeMap<>();
    for (JsonNode layer : List.of(root.at("/device/variables"), root.at("/tenants/0/variables"))) {
      layer.properties().forEach(each -> variables.put(each.getKey(), each.getValue().asString()));
    }
    return new Compiled(new RuleCatalogue.Bindings(variables, tables), entries, samples, warnings);
  }

  Set<String> ruleSets() {
    Set<String> names = new TreeSet<>();
    for (JsonNode entry : samples.values()) {
      entry
          .path("chain")
          .valueStream()
          .filter(Compiled::isIds)
          .map(Compiled::ruleSet)
          .forEach(names::add);
    }
    return names;
  }

  static boolean isIds(JsonNode step) {
    return step.path("function").asString().equals("ids");
  }

  static String ruleSet(JsonNode step) {
    return step.path("ruleSet").asString("default");
  }
}

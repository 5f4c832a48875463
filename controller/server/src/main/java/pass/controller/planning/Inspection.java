package pass.controller.planning;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What one policy of a device inspects with, made to apply to all traffic.
 *
 * @param settings the operator's
 * @param tenant its object in the desired state, or null if the policy is the operator's
 * @param step the policy's {@code ids} step
 * @param digests of every rule set and dataset on the device, by name
 */
record Inspection(
    Source source,
    JsonNode settings,
    @Nullable JsonNode tenant,
    JsonNode step,
    Map<String, String> digests) {

  /** Whose policy it is, and the shared rule set that it runs. */
  record Source(@Nullable String tenant, String policy, String ruleSet) {}

  /** The engine's names for the two sets. */
  static final String SHARED = "default";

  static final String OWN = "own";

  // Where the clients of the calibration's traffic are.
  private static final String MADE_HOME = "10.0.0.0/8";

  /** The digests of those of the two sets that exist. */
  SortedMap<String, String> ruleSets() {
    SortedMap<String, String> sets = new TreeMap<>();
    sets.compute(SHARED, (name, none) -> digests.get(source.ruleSet));
    if (tenant != null && tenant.has("rules")) {
      sets.compute(OWN, (name, none) -> digests.get(tenant.get("rules").asString()));
    }
    return sets;
  }

  /** The digests of the operator's datasets, and over them the tenant's. */
  SortedMap<String, String> datasets() {
    SortedMap<String, String> datasets = new TreeMap<>();
    for (String prefix : new String[] {"/", tenant == null ? "/" : source.tenant + "/"}) {
      digests.forEach(
          (key, digest) -> {
            if (key.startsWith(prefix)) {
              datasets.put(key.substring(prefix.length()), digest);
            }
          });
    }
    return datasets;
  }

  /** Datasets are left out: they change often, and their values hardly change the cost. */
  String fingerprint() {
    return Hashes.sha256(Json.text(document(true)) + ruleSets());
  }

  /** A policy document. With {@code isMade}, for the addresses that the calibration uses. */
  ObjectNode document(boolean isMade) {
    ObjectNode document = rulesPart(settings).put("default", "allow");
    ObjectNode owner = document;
    if (tenant != null) {
      owner = rulesPart(tenant).put("name", source.tenant);
      owner.putArray("scope").add("0.0.0.0/0").add("::/0");
      owner.withObjectProperty("variables").putIfAbsent("HOME_NET", prefixes(tenant.get("scope")));
      document.putArray("tenants").add(owner);
      if (ruleSets().containsKey(OWN)) {
        owner.put("rules", OWN);
      }
    }
    if (isMade) {
      ObjectNode variables = owner.withObjectProperty("variables");
      variables.put("HOME_NET", MADE_HOME).put("EXTERNAL_NET", "!$HOME_NET");
    }
    // A live device follows every connection, with or without an sfw step.
    ArrayNode chain = owner.putArray("policies").addObject().put("name", "all").putArray("chain");
    chain.addObject().put("function", "sfw").put("loose", true);
    ObjectNode ids = chain.addObject().put("function", "ids");
    if (step instanceof ObjectNode options) {
      ids.setAll(options.deepCopy().retain("mode", "categories"));
    }
    return document;
  }

  private static ObjectNode rulesPart(JsonNode object) {
    return ((ObjectNode) object).deepCopy().retain("variables", "overrides");
  }

  private static ArrayNode prefixes(JsonNode scope) {
    ArrayNode prefixes = Json.array();
    Inspections.oneOrMany(scope)
        .forEach(each -> prefixes.add(each.isObject() ? each.get("prefix") : each));
    return prefixes;
  }
}

package pass.controller.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pass.controller.access.Space;
import pass.controller.web.Described;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a space sets for itself: its part of a policy document. The members are the agent's to
 * judge. Known here is only that policies have names, in whose order they are kept. The JSON is
 * never changed in place.
 */
@Described("Config")
public record Config(@JsonValue ObjectNode json) {
  static final Config EMPTY = new Config(Json.object().set("policies", Json.array()));

  /** As a device sorts them. */
  static final Comparator<String> BY_BYTES =
      (a, b) -> Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8));

  private static final List<String> OF_TENANT =
      List.of("policies", "default", "variables", "overrides");
  private static final List<String> OF_OPERATOR =
      List.of(
          "policies", "default", "variables", "overrides", "linkControl", "otherFrames", "audit");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Config {}

  /** From what a user wrote. */
  static Config of(Space space, ObjectNode written) {
    List<String> members = space.isOperator() ? OF_OPERATOR : OF_TENANT;
    for (String name : written.propertyNames()) {
      if (!members.contains(name) && !name.startsWith("x-")) {
        throw Problem.invalid(
            Json.pointer("", name),
            "unknown member \"%s\" (expected one of %s)".formatted(name, members));
      }
    }
    ObjectNode json = Json.object();
    members.stream().filter(written::has).forEach(name -> json.set(name, written.get(name)));
    return new Config(json).withPolicies(listed(written));
  }

  /** The policies of what a user wrote, by name, in the user's order. */
  static Map<String, ObjectNode> listed(ObjectNode written) {
    JsonNode list = written.path("policies");
    if (!list.isArray() && written.hasNonNull("policies")) {
      throw Problem.invalid("/policies", "expected a list");
    }
    Map<String, ObjectNode> policies = new LinkedHashMap<>();
    for (int i = 0; i < list.size(); i++) {
      Policy policy = Policy.of("/policies/" + i, list.get(i));
      if (policies.put(policy.name(), policy.json()) != null) {
        throw Problem.invalid("/policies/" + i + "/name", "an earlier policy has this name");
      }
    }
    return policies;
  }

  Map<String, ObjectNode> policies() {
    Map<String, ObjectNode> policies = new LinkedHashMap<>();
    json.path("policies")
        .forEach(each -> policies.put(each.get("name").asString(), (ObjectNode) each));
    return policies;
  }

  Optional<Policy> policy(String name) {
    return Optional.ofNullable(policies().get(name)).map(Policy::new);
  }

  /** Null removes it. */
  Config withPolicy(String name, @Nullable Policy policy) {
    Map<String, ObjectNode> policies = policies();
    policies.compute(name, (unused, old) -> policy == null ? null : policy.json());
    return withPolicies(policies);
  }

  Config with(String member, JsonNode value) {
    return new Config(Merging.shallowCopy(json).set(member, value));
  }

  /** A copy of all but the policies. */
  ObjectNode settings() {
    return Merging.shallowCopy(json).without("policies");
  }

  JsonNode variables() {
    return json.path("variables");
  }

  JsonNode overrides() {
    return json.path("overrides");
  }

  private Config withPolicies(Map<String, ObjectNode> policies) {
    ArrayNode list = Json.array();
    policies.keySet().stream().sorted(BY_BYTES).forEach(name -> list.add(policies.get(name)));
    return with("policies", list);
  }
}

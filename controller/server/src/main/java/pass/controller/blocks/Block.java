package pass.controller.blocks;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Json;
import tools.jackson.databind.node.ObjectNode;

/** A deny of one address or prefix, in both directions, that expires. */
record Block(String id, String address, @Nullable String reason, Instant expires) {
  static final String POLICY_PREFIX = "#block-";

  private static final List<String> ENDS = List.of("source", "destination");

  /** A policy for each end. Their priority and names put them before any that a user can write. */
  static Map<String, ObjectNode> policies(String id, String address) {
    Map<String, ObjectNode> policies = new LinkedHashMap<>();
    for (String end : ENDS) {
      String name = POLICY_PREFIX + (end.equals("source") ? "from-" : "to-") + id;
      ObjectNode policy = Json.object().put("name", name).put("priority", 0);
      policy.putObject("match").put(end, address);
      policy.putArray("chain").addObject().put("function", "pfw").put("action", "deny");
      policies.put(name, policy);
    }
    return policies;
  }
}

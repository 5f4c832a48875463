package pass.controller.whatif;

import java.util.List;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.blocks.BlockPolicies;
import pass.controller.policies.Configs;
import pass.controller.policies.Holdings;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What is stored, as policy documents for the agent. */
@Component
final class Documents {
  private final Configs configs;
  private final BlockPolicies blocks;

  Documents(Configs configs, BlockPolicies blocks) {
    this.configs = configs;
    this.blocks = blocks;
  }

  /** The operator's document, or a tenant's part of one, with blocks and policies in order. */
  ObjectNode whole(Holdings holdings) {
    ObjectNode owner =
        holdings.space().isOperator()
            ? Merging.shallowCopy(holdings.config().json())
            : holdings.asTenant();
    ArrayNode policies = Json.array().addAll(blocks.of(holdings.space()));
    holdings.config().json().path("policies").forEach(policies::add);
    return owner.set("policies", policies);
  }

  /**
   * A document without tenants, with what a tenant may know of the operator's config. The warnings
   * about shadowed policies show which flows its policies take, but not what they do with them, nor
   * its blocks. What is not in here cannot get into a reply.
   */
  ObjectNode operatorAsTenantsKnowIt() {
    ObjectNode config = configs.of(Space.OPERATOR).config().json();
    ObjectNode document = Merging.shallowCopy(config).retain("default", "audit", "variables");
    ArrayNode policies = document.putArray("policies");
    for (JsonNode each : config.path("policies")) {
      ObjectNode policy = Merging.shallowCopy((ObjectNode) each);
      policy.retain(List.of("name", "priority", "match", "enabled", "expires")).putArray("chain");
      policies.add(policy);
    }
    return document;
  }

  static ObjectNode with(ObjectNode operator, List<ObjectNode> tenants) {
    return Merging.shallowCopy(operator).set("tenants", Json.array().addAll(tenants));
  }
}

package pass.controller.policies;

import org.jspecify.annotations.Nullable;
import pass.controller.access.Space;
import pass.controller.tenants.Terms;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * All of a space that is validated together.
 *
 * @param terms null for the operator
 * @param revision that of the last change to any of this
 */
public record Holdings(
    Space space, @Nullable Terms terms, Config config, boolean hasOwnRules, long revision) {
  public Holdings with(Terms terms) {
    return new Holdings(space, terms, config, hasOwnRules, revision);
  }

  Holdings with(Config config) {
    return new Holdings(space, terms, config, hasOwnRules, revision);
  }

  Holdings withOwnRules(boolean hasOwnRules) {
    return new Holdings(space, terms, config, hasOwnRules, revision);
  }

  /** As a tenant of a policy document, without its policies. */
  public ObjectNode asTenant() {
    ObjectNode tenant = Json.object().put("name", space.name()).set("scope", terms.scope());
    return tenant.put("weight", terms.weight()).setAll(config.settings());
  }

  @Nullable JsonNode scope() {
    return terms == null ? null : terms.scope();
  }
}

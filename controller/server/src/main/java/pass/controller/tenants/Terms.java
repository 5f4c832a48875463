package pass.controller.tenants;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What the operator grants a tenant.
 *
 * @param devices the names of those that it is placed on, or null for all
 */
public record Terms(
    JsonNode scope,
    Quota quota,
    int weight,
    @Nullable List<String> devices,
    @Nullable String description) {
  /** The most table entries, policies and own rules. */
  public record Quota(int entries, int policies, int rules) {}
}

package pass.controller.access;

import org.jspecify.annotations.Nullable;
import pass.controller.tenants.Tenant;

/**
 * Whose objects a route is about: a tenant's, or the operator's. A route gets it by naming this
 * type, and by then the caller is known to be allowed.
 *
 * @param uid the tenant's, or 0 for the operator
 * @param name the tenant's, or null for the operator
 */
public record Space(long uid, @Nullable String name) {
  public static final String TENANT_PATH = "/api/v1/tenants/{tenant}";
  public static final String OPERATOR_PATH = "/api/v1/operator";
  public static final Space OPERATOR = new Space(0, null);

  public static Space of(Tenant tenant) {
    return new Space(tenant.uid(), tenant.name());
  }

  public boolean isOperator() {
    return uid == 0;
  }
}

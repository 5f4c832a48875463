package pass.controller.tenants;

import java.time.Instant;

/**
 * A tenant.
 *
 * @param uid a number above 0 that no other tenant ever has; file its data under this
 */
public record Tenant(long uid, String name, Terms terms, Instant created) {}

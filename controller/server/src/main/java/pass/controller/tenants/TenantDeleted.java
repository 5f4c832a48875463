package pass.controller.tenants;

/** An application event, published within the write that deletes the tenant. */
public record TenantDeleted(long uid, String name) {}

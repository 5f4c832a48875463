package pass.controller.devices;

import org.jspecify.annotations.Nullable;

/**
 * A device's error or warning.
 *
 * @param uid of the tenant that may see it, or 0; a later tenant of the same name may not
 */
record Remark(long uid, @Nullable String tenant, String message) {}

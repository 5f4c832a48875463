package pass.controller.tokens;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pass.controller.access.Role;

/** An API token, without its secret. */
public record Token(
    long id,
    String name,
    Role role,
    @Nullable String tenant,
    Instant created,
    @Nullable Instant expires) {}

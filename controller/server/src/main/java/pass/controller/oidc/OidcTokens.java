package pass.controller.oidc;

import com.nimbusds.jwt.JWTClaimsSet;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import pass.controller.access.Authenticator;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.settings.Flags;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;

/** Bearer tokens of the issuer that --oidc-issuer names. */
@Component
final class OidcTokens implements Authenticator {
  // Spelled out, so that a tenant's viewer whose claim goes missing does not come to see all.
  private static final String EVERY_TENANT = "*";

  private final @Nullable Issuer issuer;
  private final Flags flags;
  private final Tenants tenants;

  OidcTokens(Flags flags, Tenants tenants) {
    if ((flags.oidcIssuer == null) != (flags.oidcAudience == null)) {
      throw new IllegalArgumentException("--oidc-issuer and --oidc-audience go together");
    }
    this.issuer =
        flags.oidcIssuer == null ? null : new Issuer(flags.oidcIssuer, flags.oidcAudience);
    this.flags = flags;
    this.tenants = tenants;
  }

  @Override
  public Optional<Caller> authenticate(String token) {
    if (issuer == null || !token.contains(".")) {
      return Optional.empty();
    }
    JWTClaimsSet claims = issuer.verify(token);
    JsonNode all = Json.tree(claims.toJSONObject());
    String name = claims.getSubject().replaceAll("\\p{Cntrl}", " ") + " (oidc)";
    Role role = roleIn(claim(all, flags.oidcRoleClaim));
    String tenant = claim(all, flags.oidcTenantClaim).asString("");
    boolean isUnconfined =
        switch (role) {
          case OPERATOR ->
              tenant.equals(EVERY_TENANT) || claim(all, flags.oidcTenantClaim).isMissingNode();
          case VIEWER -> tenant.equals(EVERY_TENANT);
          case ADMIN -> false;
        };
    if (isUnconfined) {
      return Optional.of(new Caller(name, role, 0));
    }
    if (role == Role.OPERATOR) {
      throw Problem.forbidden("an operator's token cannot name a tenant");
    }
    return Optional.of(new Caller(name, role, uidOf(tenant, claims.getIssueTime())));
  }

  // A token that is older than its tenant was meant for an earlier one of that name.
  private long uidOf(String name, @Nullable Date issued) {
    Tenant tenant =
        tenants
            .named(name)
            .orElseThrow(
                () ->
                    Problem.forbidden(
                        "this token's claim \"%s\" names no tenant"
                            .formatted(flags.oidcTenantClaim)));
    if (issued == null || issued.toInstant().getEpochSecond() < tenant.created().getEpochSecond()) {
      throw new Problem(
          HttpStatus.UNAUTHORIZED,
          "this token has no \"iat\", or is older than its tenant; get a new one");
    }
    return tenant.uid();
  }

  /** Of a list, the strongest. */
  private Role roleIn(JsonNode claim) {
    List<String> words =
        (claim.isArray() ? claim.valueStream() : Stream.of(claim))
            .map(word -> word.asString(""))
            .toList();
    return Arrays.stream(Role.values())
        .filter(role -> words.contains(role.word()))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.forbidden(
                    "this token's claim \"%s\" is not operator, admin or viewer"
                        .formatted(flags.oidcRoleClaim)));
  }

  private static JsonNode claim(JsonNode claims, String nameOrPointer) {
    return nameOrPointer.startsWith("/") ? claims.at(nameOrPointer) : claims.path(nameOrPointer);
  }
}

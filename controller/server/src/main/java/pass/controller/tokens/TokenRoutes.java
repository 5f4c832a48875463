package pass.controller.tokens;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.ReadByTenants;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.web.Names;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Tokens")
final class TokenRoutes {
  /**
   * A token to make.
   *
   * @param tenant for an admin, or a viewer of one tenant; under a tenant's path it is implied
   */
  record NewToken(String name, Role role, @Nullable String tenant, @Nullable Instant expires) {}

  record Me(String name, Role role, @Nullable String tenant) {}

  private static final String ALL = "/api/v1/tokens";
  private static final String OF_TENANT = Space.TENANT_PATH + "/tokens";
  private static final int MOST_OF_A_TENANT = 1000;
  private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

  private final Tokens tokens;
  private final Tenants tenants;

  TokenRoutes(Tokens tokens, Tenants tenants) {
    this.tokens = tokens;
    this.tenants = tenants;
  }

  @GetMapping("/api/v1/me")
  @ReadByTenants
  @Operation(summary = "Show who the token stands for")
  Me getMe(Caller caller) {
    return new Me(
        caller.name(),
        caller.role(),
        tenants.withUid(caller.tenant()).map(Tenant::name).orElse(null));
  }

  @GetMapping({ALL, OF_TENANT})
  @Operation(summary = "List the tokens, without their secrets")
  Page<Token> listTokens(Space space, Paging paging) {
    return paging.page(tokens.after(space, paging.afterNumber(0), paging.fetch()), Token::id);
  }

  @GetMapping({ALL + "/{id}", OF_TENANT + "/{id}"})
  @Operation(summary = "Show a token, without its secret")
  Token getToken(Space space, @PathVariable long id) {
    return tokens.get(space, id);
  }

  @PostMapping({ALL, OF_TENANT})
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(summary = "Make a token; only this reply has its secret")
  Tokens.Issued createToken(Caller caller, Space space, @RequestBody NewToken body) {
    String name = Names.check("/name", body.name);
    Space owner = ownerOf(space, body.tenant);
    if (body.role == null || body.role == (owner.isOperator() ? Role.ADMIN : Role.OPERATOR)) {
      throw Problem.invalid(
          "/role",
          owner.isOperator()
              ? "without a tenant, the role is operator or viewer"
              : "a tenant's role is admin or viewer");
    }
    if (body.expires != null
        && (body.expires.isBefore(Instant.now()) || body.expires.isAfter(LATEST))) {
      throw Problem.invalid("/expires", "expected a time to come, such as 2099-01-31T12:00:00Z");
    }
    if (!owner.isOperator()
        && tokens.after(owner, 0, MOST_OF_A_TENANT).size() == MOST_OF_A_TENANT) {
      throw Problem.conflict("a tenant has at most %d tokens".formatted(MOST_OF_A_TENANT));
    }
    return tokens.issue(caller, owner, name, body.role, body.expires);
  }

  @DeleteMapping({ALL + "/{id}", OF_TENANT + "/{id}"})
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Operation(summary = "Revoke a token")
  void deleteToken(Caller caller, Space space, @PathVariable long id) {
    tokens.revoke(caller, space, id);
  }

  private Space ownerOf(Space space, @Nullable String tenant) {
    if (tenant == null || tenant.equals(space.name())) {
      return space;
    }
    if (!space.isOperator()) {
      throw Problem.invalid("/tenant", "this differs from the tenant in the URL");
    }
    return Space.of(
        tenants
            .named(tenant)
            .orElseThrow(() -> Problem.invalid("/tenant", "there is no such tenant")));
  }
}

package pass.controller.tenancy;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.OperatorOnly;
import pass.controller.access.Space;
import pass.controller.policies.Changes;
import pass.controller.tenants.Tenants;
import pass.controller.web.Etags;
import pass.controller.web.Merging;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Tenants")
@RequestMapping("/api/v1/tenants")
final class TenantRoutes {
  private final Tenants tenants;
  private final Tenancy tenancy;

  TenantRoutes(Tenants tenants, Tenancy tenancy) {
    this.tenants = tenants;
    this.tenancy = tenancy;
  }

  @GetMapping
  @Operation(summary = "List the tenants, by name")
  Page<TenantBody> listTenants(Paging paging) {
    return paging.page(
        tenants.after(paging.afterName(), paging.fetch()).stream()
            .map(tenant -> TenantBody.of(tenant.name(), tenant.terms()))
            .toList(),
        tenant -> tenant.json().get("name").asString());
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(summary = "Add a tenant")
  ResponseEntity<Written<TenantBody>> createTenant(
      Caller caller, WriteOptions options, @RequestBody TenantBody body) {
    Changes.Result result = tenancy.create(caller, options, Merging.request(body.json()));
    return result.outcome().created(TenantBody.of(result.after()));
  }

  @GetMapping("/{tenant}")
  @Operation(summary = "Show a tenant's scope, quota, weight and devices")
  ResponseEntity<TenantBody> getTenant(Space space) {
    return Etags.ok(tenancy.show(space));
  }

  @PutMapping("/{tenant}")
  @OperatorOnly
  @Operation(summary = "Change what is given of a tenant; null restores a default")
  ResponseEntity<Written<TenantBody>> putTenant(
      Caller caller, Space space, WriteOptions options, @RequestBody TenantBody body) {
    return patchTenant(caller, space, options, body);
  }

  @PatchMapping("/{tenant}")
  @OperatorOnly
  @Operation(summary = "Merge into a tenant (RFC 7396)")
  ResponseEntity<Written<TenantBody>> patchTenant(
      Caller caller, Space space, WriteOptions options, @RequestBody TenantBody body) {
    Changes.Result result = tenancy.update(caller, space, options, Merging.request(body.json()));
    return result.outcome().ok(TenantBody.of(result.after()));
  }

  @DeleteMapping("/{tenant}")
  @OperatorOnly
  @Operation(summary = "Remove a tenant and all that is its own")
  ResponseEntity<Written<Void>> deleteTenant(Caller caller, Space space, WriteOptions options) {
    return tenancy.delete(caller, space, options).deleted();
  }
}

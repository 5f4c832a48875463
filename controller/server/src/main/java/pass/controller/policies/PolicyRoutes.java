package pass.controller.policies;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Etags;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Notice;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;
import tools.jackson.databind.node.ObjectNode;

@RestController
@Tag(name = "Policies")
@RequestMapping({Space.TENANT_PATH + "/policies", Space.OPERATOR_PATH + "/policies"})
final class PolicyRoutes {
  private final ConfigStore store;
  private final Changes changes;

  PolicyRoutes(ConfigStore store, Changes changes) {
    this.store = store;
    this.changes = changes;
  }

  @GetMapping
  @Operation(summary = "List the policies, by name")
  Page<Policy> listPolicies(Space space, Paging paging) {
    return paging.page(
        store.load(space).config().policies().values().stream()
            .map(Policy::new)
            .filter(policy -> Config.BY_BYTES.compare(policy.name(), paging.afterName()) > 0)
            .toList(),
        Policy::name);
  }

  @GetMapping("/{name}")
  @Operation(summary = "Show a policy")
  ResponseEntity<Policy> getPolicy(Space space, @PathVariable String name) {
    return Etags.ok(existing(store.load(space).config().policy(name), name));
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(summary = "Add a policy")
  ResponseEntity<Written<Policy>> createPolicy(
      Caller caller, Space space, WriteOptions options, @RequestBody Policy body) {
    Policy policy = Policy.of("", Merging.overlay(Json.object(), Merging.request(body.json())));
    Changes.Result result =
        write(
            caller,
            space,
            options,
            "policy.create",
            policy.name(),
            stored -> {
              if (stored.isPresent()) {
                throw Problem.conflict("there is already a policy \"%s\"".formatted(policy.name()));
              }
              return policy;
            });
    return result.outcome().created(policy);
  }

  @PutMapping("/{name}")
  @Operation(summary = "Add or replace a policy, with a warning for each member that this removes")
  ResponseEntity<Written<Policy>> putPolicy(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable String name,
      @RequestBody Policy body) {
    ObjectNode given = named(name, body);
    Policy policy = Policy.of("", Merging.overlay(Json.object(), given));
    Changes.Result result = write(caller, space, options, "policy.put", name, stored -> policy);
    Optional<Policy> old = result.before().config().policy(name);
    if (old.isEmpty()) {
      return result.outcome().created(policy);
    }
    List<Notice> lost = Merging.leftOut(old.get().json(), given, "so it is gone; PATCH keeps it");
    return result.outcome().with(lost).ok(existing(result.after().config().policy(name), name));
  }

  @PatchMapping("/{name}")
  @Operation(summary = "Merge into a policy (RFC 7396)")
  ResponseEntity<Written<Policy>> patchPolicy(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable String name,
      @RequestBody Policy body) {
    ObjectNode given = named(name, body);
    Changes.Result result =
        write(
            caller,
            space,
            options,
            "policy.patch",
            name,
            stored -> Policy.of("", Merging.patch(existing(stored, name).json(), given)));
    return result.outcome().ok(existing(result.after().config().policy(name), name));
  }

  @DeleteMapping("/{name}")
  @Operation(summary = "Remove a policy")
  ResponseEntity<Written<Void>> deletePolicy(
      Caller caller, Space space, WriteOptions options, @PathVariable String name) {
    return write(
            caller,
            space,
            options,
            "policy.delete",
            name,
            stored -> {
              existing(stored, name);
              return null;
            })
        .outcome()
        .deleted();
  }

  private Changes.Result write(
      Caller caller,
      Space space,
      WriteOptions options,
      String action,
      String name,
      Function<Optional<Policy>, @Nullable Policy> edit) {
    Change change =
        new Change(
            action,
            name,
            holdings -> {
              Optional<Policy> stored = holdings.config().policy(name);
              options.check(stored.orElse(null));
              return holdings.with(holdings.config().withPolicy(name, edit.apply(stored)));
            });
    return changes.apply(caller, space, options, change.at(Json.pointer("/policies", name)));
  }

  private static ObjectNode named(String name, Policy body) {
    ObjectNode given = Json.object().put("name", name).setAll(Merging.request(body.json()));
    if (!given.get("name").asString("").equals(name)) {
      throw Problem.invalid("/name", "this differs from the name in the URL");
    }
    return given;
  }

  private static Policy existing(Optional<Policy> policy, String name) {
    return policy.orElseThrow(() -> Problem.notFound("policy", name));
  }
}

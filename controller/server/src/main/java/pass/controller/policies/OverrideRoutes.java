package pass.controller.policies;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Etags;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@RestController
@Tag(name = "Overrides")
@RequestMapping({Space.TENANT_PATH + "/overrides", Space.OPERATOR_PATH + "/overrides"})
final class OverrideRoutes {
  private final ConfigStore store;
  private final Changes changes;

  OverrideRoutes(ConfigStore store, Changes changes) {
    this.store = store;
    this.changes = changes;
  }

  @GetMapping
  @Operation(summary = "List the overrides")
  Page<RuleOverride> listOverrides(Space space, Paging paging) {
    return paging.page(
        RuleOverride.allOf(store.load(space).config()).stream()
            .filter(each -> each.key().compareTo(paging.afterName()) > 0)
            .sorted(Comparator.comparing(each -> each.key()))
            .toList(),
        each -> each.key());
  }

  @GetMapping("/{sid}")
  @Operation(summary = "Show the override of a rule")
  ResponseEntity<RuleOverride> getOverride(
      Space space,
      @PathVariable long sid,
      @RequestParam(defaultValue = RuleOverride.USUAL_GID) long gid) {
    return Etags.ok(existing(store.load(space), key(gid, sid)));
  }

  @PutMapping("/{sid}")
  @Operation(summary = "Disable a rule, change its action, suppress it or give it a threshold")
  ResponseEntity<Written<RuleOverride>> putOverride(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable long sid,
      @RequestParam(defaultValue = RuleOverride.USUAL_GID) long gid,
      @RequestBody RuleOverride body) {
    // Parsed, so that the numbers equal stored ones.
    ObjectNode given = Json.object().set("sid", Json.parse(Long.toString(sid)));
    if (gid != 1) {
      given.set("gid", Json.parse(Long.toString(gid)));
    }
    given.setAll(Merging.request(body.json()));
    RuleOverride override = new RuleOverride(Merging.overlay(Json.object(), given));
    String key = key(gid, sid);
    if (!override.key().equals(key)) {
      throw Problem.invalid("/sid", "this differs from the sid or gid in the URL");
    }
    Changes.Result result = write(caller, space, options, key, override);
    return RuleOverride.find(result.before().config(), key)
        .map(old -> Merging.leftOut(old.json(), given, "so it is gone"))
        .map(lost -> result.outcome().with(lost).ok(existing(result.after(), key)))
        .orElseGet(() -> result.outcome().created(override));
  }

  @DeleteMapping("/{sid}")
  @Operation(summary = "Remove the override of a rule")
  ResponseEntity<Written<Void>> deleteOverride(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable long sid,
      @RequestParam(defaultValue = RuleOverride.USUAL_GID) long gid) {
    return write(caller, space, options, key(gid, sid), null).outcome().deleted();
  }

  private Changes.Result write(
      Caller caller,
      Space space,
      WriteOptions options,
      String key,
      @Nullable RuleOverride override) {
    // It goes first, which tells where the agent's messages about it point.
    UnaryOperator<Holdings> edit =
        holdings -> {
          Optional<RuleOverride> stored = RuleOverride.find(holdings.config(), key);
          options.check(stored.orElse(null));
          ArrayNode list = Json.array();
          if (override == null) {
            existing(holdings, key);
          } else if (stored.equals(Optional.of(override))) {
            return holdings;
          } else {
            list.add(override.json());
          }
          RuleOverride.allOf(holdings.config()).stream()
              .filter(other -> !other.key().equals(key))
              .forEach(other -> list.add(other.json()));
          return holdings.with(holdings.config().with("overrides", list));
        };
    Change change = new Change(override == null ? "override.delete" : "override.put", key, edit);
    return changes.apply(
        caller, space, options, override == null ? change : change.at("/overrides/0"));
  }

  private static String key(long gid, long sid) {
    return RuleOverride.key(Long.toString(gid), Long.toString(sid));
  }

  private static RuleOverride existing(Holdings holdings, String key) {
    return RuleOverride.find(holdings.config(), key)
        .orElseThrow(() -> Problem.notFound("override", key));
  }
}

package pass.controller.policies;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Described;
import pass.controller.web.Etags;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Notice;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;
import tools.jackson.databind.node.ObjectNode;

@RestController
@Tag(name = "Variables")
@RequestMapping({Space.TENANT_PATH + "/variables", Space.OPERATOR_PATH + "/variables"})
final class VariableRoutes {
  /** Rule variables by name. */
  @Described("Variables")
  record Variables(@JsonValue ObjectNode json) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Variables {}

    static Variables of(Holdings holdings) {
      return new Variables(
          holdings.config().variables() instanceof ObjectNode all ? all : Json.object());
    }
  }

  private final ConfigStore store;
  private final Changes changes;

  VariableRoutes(ConfigStore store, Changes changes) {
    this.store = store;
    this.changes = changes;
  }

  @GetMapping
  @Operation(summary = "Show the rule variables")
  ResponseEntity<Variables> getVariables(Space space) {
    return Etags.ok(Variables.of(store.load(space)));
  }

  @PutMapping
  @Operation(summary = "Replace the rule variables")
  ResponseEntity<Written<Variables>> putVariables(
      Caller caller, Space space, WriteOptions options, @RequestBody Variables body) {
    ObjectNode given = Merging.request(body.json());
    Changes.Result result =
        write(
            caller,
            space,
            options,
            "variables.put",
            stored -> Merging.overlay(Json.object(), given));
    List<Notice> lost =
        Merging.leftOut(
            result.before().config().variables(), given, "so it is gone; PATCH keeps it");
    return result.outcome().with(lost).ok(Variables.of(result.after()));
  }

  @PatchMapping
  @Operation(summary = "Set some rule variables; null removes one")
  ResponseEntity<Written<Variables>> patchVariables(
      Caller caller, Space space, WriteOptions options, @RequestBody Variables body) {
    ObjectNode given = Merging.request(body.json());
    Changes.Result result =
        write(caller, space, options, "variables.patch", stored -> Merging.overlay(stored, given));
    return result.outcome().ok(Variables.of(result.after()));
  }

  private Changes.Result write(
      Caller caller,
      Space space,
      WriteOptions options,
      String action,
      UnaryOperator<ObjectNode> edit) {
    Change change =
        new Change(
            action,
            "variables",
            holdings -> {
              Variables stored = Variables.of(holdings);
              options.check(stored);
              return holdings.with(holdings.config().with("variables", edit.apply(stored.json())));
            });
    return changes.apply(caller, space, options, change.at("/variables"));
  }
}

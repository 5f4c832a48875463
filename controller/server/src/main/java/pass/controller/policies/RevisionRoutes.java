package pass.controller.policies;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.policies.Revisions.Revision;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Revisions")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class RevisionRoutes {
  record Rollback(Long revision) {}

  private final Revisions revisions;
  private final Changes changes;
  private final RuleCatalogue catalogue;

  RevisionRoutes(Revisions revisions, Changes changes, RuleCatalogue catalogue) {
    this.revisions = revisions;
    this.changes = changes;
    this.catalogue = catalogue;
  }

  @GetMapping("/revisions")
  @Operation(summary = "List the revisions that changed the config, newest first")
  Page<Revision> listRevisions(Space space, Paging paging) {
    long before = paging.afterNumber(Long.MAX_VALUE);
    return paging.page(revisions.before(space, before, paging.fetch()), Revision::revision);
  }

  @GetMapping("/revisions/{revision}")
  @Operation(summary = "Show the config as a revision left it")
  Revision getRevision(Space space, @PathVariable long revision) {
    return revisions.get(space, revision);
  }

  @GetMapping("/revisions/{revision}/diff")
  @Operation(summary = "Compare a revision with another, by default the one before")
  Diff diffRevision(
      Space space,
      @PathVariable long revision,
      @RequestParam(required = false) @Nullable Long from) {
    Config after = revisions.get(space, revision).config();
    Optional<Long> base =
        Optional.ofNullable(from)
            .or(
                () ->
                    revisions.before(space, revision, 1).stream()
                        .map(Revision::revision)
                        .findAny());
    Config before = base.map(number -> revisions.get(space, number).config()).orElse(Config.EMPTY);
    return Diff.of(base.orElse(0L), before, revision, after)
        .withOwnRules(
            catalogue.ownRulesAt(space.uid(), base.orElse(0L)),
            catalogue.ownRulesAt(space.uid(), revision));
  }

  @PostMapping("/rollback")
  @Operation(summary = "Make a revision's config current again, as a new revision")
  ResponseEntity<Written<Config>> rollBack(
      Caller caller, Space space, WriteOptions options, @RequestBody Rollback body) {
    if (body.revision() == null) {
      throw Problem.invalid("/revision", "name the revision to go back to");
    }
    var rules = catalogue.restoreOwnRules(space.uid(), body.revision());
    Change change =
        new Change(
            "config.rollback",
            "revision " + body.revision(),
            holdings -> {
              options.check(holdings.config());
              Holdings back = holdings.with(revisions.get(space, body.revision()).config());
              return rules.map(own -> back.withOwnRules(own.present())).orElse(back);
            });
    if (rules.isPresent()) {
      change.check = rules.get().check();
      change.alsoStore = rules.get().store();
    }
    Changes.Result result = changes.apply(caller, space, options, change);
    return result.outcome().ok(result.after().config());
  }
}

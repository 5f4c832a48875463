package pass.controller.rulesets;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.desired.Waiting;
import pass.controller.policies.Configs;
import pass.controller.policies.RuleCatalogue.Bindings;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/** A tenant's requests to change its rules. */
@Component
final class OwnRuleChanges {
  /** What an ETag of own rules is made from. */
  record Version(String digest) {}

  record Counts(String digest, int loaded, int rejected) {}

  record Result(Counts counts, Outcome outcome) {}

  private static final WriteOptions TRIAL = new WriteOptions(true, null, null, null);

  private final OwnRules own;
  private final Configs configs;
  private final RuleSetTable sets;
  private final Waiting waiting;

  OwnRuleChanges(OwnRules own, Configs configs, RuleSetTable sets, Waiting waiting) {
    this.own = own;
    this.configs = configs;
    this.sets = sets;
    this.waiting = waiting;
  }

  RuleSet existing(Space space) {
    return own.find(space.uid())
        .orElseThrow(() -> Problem.notFound("rules of tenant", space.name()));
  }

  Result put(Caller caller, Space space, WriteOptions options, Content content, Mode mode) {
    var replacement = own.replacement(space.uid(), content, mode);
    Consumer<Bindings> check =
        bindings -> {
          options.check(version(space).orElse(null));
          replacement.check(bindings);
        };
    Outcome outcome = null;
    if (!options.dryRun() && holds(space, content)) {
      // The same text makes no revision. Its results may be new, if the variables are.
      configs.changeOwnRules(caller, space, TRIAL, true, check, () -> {});
      if (sets.locked(() -> storeIfHeld(space, content, replacement))) {
        outcome = waiting.finish(options, configs.of(space).revision(), space.uid(), List.of());
      }
    }
    if (outcome == null) {
      outcome = configs.changeOwnRules(caller, space, options, true, check, replacement::store);
    }
    Summary summary = replacement.checked().summary();
    return new Result(
        new Counts(content.digest(), summary.loaded(), summary.rejected()),
        outcome.with(replacement.checked().warnings()));
  }

  Outcome delete(Caller caller, Space space, WriteOptions options) {
    Consumer<Bindings> check = bindings -> options.check(new Version(existing(space).digest()));
    return configs.changeOwnRules(
        caller, space, options, false, check, () -> own.remove(space.uid()));
  }

  private boolean storeIfHeld(Space space, Content content, OwnRules.Replacement replacement) {
    boolean isHeld = holds(space, content);
    if (isHeld) {
      replacement.store();
    }
    return isHeld;
  }

  private boolean holds(Space space, Content content) {
    return version(space).equals(Optional.of(new Version(content.digest())));
  }

  private Optional<Version> version(Space space) {
    return own.find(space.uid()).map(set -> new Version(set.digest()));
  }
}

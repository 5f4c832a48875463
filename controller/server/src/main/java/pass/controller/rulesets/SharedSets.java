package pass.controller.rulesets;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.web.Notice;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/** The changes to shared sets. Checking is slow, and done before the lock is taken. */
@Component
final class SharedSets {
  /** {@code set} is null once it is deleted. */
  record Result(SetView set, boolean isNew, long revision, List<Notice> warnings) {}

  private final RuleSetTable sets;
  private final FeedTable feeds;
  private final RuleChecker checker;
  private final Dependants dependants;
  private final DesiredState desired;
  private final Audit audit;

  SharedSets(
      RuleSetTable sets,
      FeedTable feeds,
      RuleChecker checker,
      Dependants dependants,
      DesiredState desired,
      Audit audit) {
    this.sets = sets;
    this.feeds = feeds;
    this.checker = checker;
    this.dependants = dependants;
    this.desired = desired;
    this.audit = audit;
  }

  RuleSet existing(String name) {
    return sets.find(0, name).orElseThrow(() -> Problem.notFound("rule set", name));
  }

  SetView view(RuleSet set, Caller caller) {
    return SetView.of(set, feeds.find(set.name()).orElse(null), caller);
  }

  /** The stored set or a new one, if the request's preconditions hold. */
  RuleSet current(Caller caller, WriteOptions options, String name) {
    Optional<RuleSet> stored = sets.find(0, name);
    options.check(stored.map(set -> view(set, caller)).orElse(null));
    return stored.orElseGet(() -> RuleSet.empty(0, name, false));
  }

  Result configure(Caller caller, WriteOptions options, String name, SetSettings settings) {
    return sets.locked(
        () -> {
          boolean isNew = sets.find(0, name).isEmpty();
          RuleSet before = current(caller, options, name);
          Feed old = feeds.find(name).orElse(null);
          RuleSet set = settings.applyTo(before);
          Feed feed = settings.feed(name, old, set.isStrict() != before.isStrict());
          var warnings = new ArrayList<Notice>();
          if (old != null && feed == null) {
            warnings.add(new Notice("/feed", "this is left out, so the set has no feed any more"));
          }
          boolean isNewFeed = !Objects.equals(feed, old);
          if (!options.dryRun() && (isNew || isNewFeed || !set.equals(before))) {
            sets.save(set);
            if (feed == null) {
              feeds.delete(name);
            } else if (isNewFeed) {
              feeds.replace(feed);
            }
            audit.record(caller, Space.OPERATOR, "rule-set.put", name);
          }
          return new Result(SetView.of(set, feed, caller), isNew, desired.revision(), warnings);
        });
  }

  /** {@code mode} is null for the set's own. */
  Result upload(
      Caller caller,
      WriteOptions options,
      String name,
      Content content,
      Mode mode,
      boolean isForced) {
    Supplier<RuleSet> target =
        () -> {
          if (feeds.find(name).isPresent()) {
            throw Problem.conflict("this set comes from a feed, which would replace the upload");
          }
          return current(caller, options, name);
        };
    var unused = target.get();
    Prepared prepared = prepare(content);
    return sets.locked(
        () -> {
          RuleSet before = target.get();
          Mode own = before.isStrict() ? Mode.strict : Mode.lenient;
          prepared.checked().requireFit((mode == null ? own : mode) == Mode.strict);
          Result result = replace(caller, options, before, prepared, isForced);
          if (mode != null && mode != own) {
            String only = "%s was only for this upload: the set's own mode is %s";
            result.warnings().add(Notice.of(only.formatted(mode, own)));
          }
          return result;
        });
  }

  Prepared prepare(Content content) {
    return Prepared.of(checker.checkShared(content, dependants.operatorVariables()));
  }

  /** Within {@link RuleSetTable#locked}. */
  Result replace(
      Caller caller, WriteOptions options, RuleSet before, Prepared prepared, boolean isForced) {
    RuleSet set = before.with(prepared.checked());
    var warnings = new ArrayList<>(prepared.checked().warnings());
    List<String> losses = dependants.losses(before, set.summary());
    if (!losses.isEmpty()) {
      String why = "the new rules lack categories that policies name: " + Dependants.some(losses);
      if (!isForced) {
        throw Problem.conflict("held back: " + why + ". Change those policies, or use ?force");
      }
      warnings.add(0, Notice.of(why + ". Devices will refuse those policies"));
    }
    if (!options.dryRun()) {
      sets.publish(before, set, prepared);
      if (!set.digest().equals(before.digest())) {
        audit.record(caller, Space.OPERATOR, "rule-set.content", set.name());
      }
    }
    return new Result(view(set, caller), before.digest() == null, desired.revision(), warnings);
  }

  Result unchanged(Caller caller, RuleSet set) {
    return new Result(view(set, caller), false, desired.revision(), List.of());
  }

  Result delete(Caller caller, WriteOptions options, String name) {
    return sets.locked(
        () -> {
          RuleSet set = existing(name);
          options.check(view(set, caller));
          List<String> users = set.digest() == null ? List.of() : dependants.usersOf(name);
          if (!users.isEmpty()) {
            throw Problem.conflict("policies use this set: those of " + Dependants.some(users));
          }
          if (!options.dryRun()) {
            feeds.delete(name);
            sets.delete(set);
            audit.record(caller, Space.OPERATOR, "rule-set.delete", name);
          }
          return new Result(null, false, desired.revision(), List.of());
        });
  }
}

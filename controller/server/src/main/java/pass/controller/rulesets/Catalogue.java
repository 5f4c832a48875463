package pass.controller.rulesets;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.stereotype.Component;
import pass.controller.policies.RuleCatalogue;

/** What policies ask of rule sets. */
@Component
final class Catalogue implements RuleCatalogue {
  private final RuleSetTable sets;
  private final OwnRules own;
  private final OwnRuleHistory history;
  private final RuleTexts texts;
  private final RuleResults results;
  private final RuleChecker checker;

  Catalogue(
      RuleSetTable sets,
      OwnRules own,
      OwnRuleHistory history,
      RuleTexts texts,
      RuleResults results,
      RuleChecker checker) {
    this.sets = sets;
    this.own = own;
    this.history = history;
    this.texts = texts;
    this.results = results;
    this.checker = checker;
  }

  @Override
  public Optional<Set<String>> categories(String ruleSet) {
    return sets.find(0, ruleSet)
        .filter(set -> set.digest() != null)
        .map(set -> set.summary().categories().keySet());
  }

  /** A rule that a lenient upload had rejected already is no reason to refuse a variable. */
  @Override
  public List<String> checkOwnRules(long tenant, Bindings bindings) {
    RuleSet set = own.find(tenant).orElse(null);
    if (set == null) {
      return List.of();
    }
    Set<Integer> excused =
        results.of(set).stream()
            .filter(rule -> rule.status().equals(RuleResult.REJECTED))
            .map(RuleResult::line)
            .collect(toSet());
    Content content = texts.content(set.digest()).orElseThrow();
    return checker
        .checkOwn(content, Variables.of(bindings.tables()))
        .with(RuleResult.REJECTED)
        .stream()
        .filter(rule -> !excused.contains(rule.line()))
        .map(RuleResult::toString)
        .toList();
  }

  @Override
  public Optional<List<String>> ownRulesAt(long tenant, long revision) {
    return history
        .digestAt(tenant, revision)
        .flatMap(texts::files)
        .map(files -> files.get(0).lines());
  }

  @Override
  public Optional<Restoration> restoreOwnRules(long tenant, long revision) {
    Optional<String> digest = history.digestAt(tenant, revision);
    if (digest.equals(own.find(tenant).map(RuleSet::digest))) {
      return Optional.empty();
    } else if (digest.isEmpty()) {
      return Optional.of(new Restoration(false, bindings -> {}, () -> own.remove(tenant)));
    }
    var replacement =
        own.replacement(tenant, digest.flatMap(texts::content).orElseThrow(), Mode.lenient);
    return Optional.of(new Restoration(true, replacement::check, replacement::store));
  }
}

package pass.controller.rulesets;

import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;

/** What a tenant's policies may run, by name. There are no files if there is no such thing. */
@Component
public final class RuleSupply {
  private final RuleSetTable sets;
  private final OwnRules own;
  private final DatasetTable datasets;
  private final RuleTexts texts;

  RuleSupply(RuleSetTable sets, OwnRules own, DatasetTable datasets, RuleTexts texts) {
    this.sets = sets;
    this.own = own;
    this.datasets = datasets;
    this.texts = texts;
  }

  public List<RuleFile> sharedRules(String name) {
    return files(sets.find(0, name).map(RuleSet::digest));
  }

  public List<RuleFile> ownRules(Space tenant) {
    return files(own.find(tenant.uid()).map(RuleSet::digest));
  }

  /** The tenant's, else the operator's: one file, whose name is the type. */
  public List<RuleFile> dataset(Space tenant, String name) {
    return files(
        datasets
            .find(tenant, name)
            .or(() -> datasets.find(Space.OPERATOR, name))
            .map(Dataset::digest));
  }

  private List<RuleFile> files(Optional<String> digest) {
    return digest.flatMap(texts::files).orElse(List.of());
  }
}

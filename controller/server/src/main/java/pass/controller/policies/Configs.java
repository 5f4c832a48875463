package pass.controller.policies;

import java.util.List;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Outcome;
import pass.controller.web.WriteOptions;

/** What other features need of the configs. */
@Component
public final class Configs {
  private final ConfigStore store;
  private final Changes changes;

  Configs(ConfigStore store, Changes changes) {
    this.store = store;
    this.changes = changes;
  }

  public Holdings of(Space space) {
    return store.load(space);
  }

  /** Whose enabled policies use a shared rule set: tenants' names, and "the operator". */
  public List<String> usersOf(String ruleSet) {
    return store.usersOf(ruleSet).stream()
        .map(user -> user.space().isOperator() ? "the operator" : user.space().name())
        .toList();
  }

  /**
   * Stores or removes a tenant's own rules, together with the variables that they were checked
   * with.
   *
   * @param check throws to refuse them; may be called more than once
   * @param store runs within the write, and not on a dry run
   */
  public Outcome changeOwnRules(
      Caller caller,
      Space space,
      WriteOptions options,
      boolean present,
      Consumer<RuleCatalogue.Bindings> check,
      Runnable store) {
    String action = present ? "rules.put" : "rules.delete";
    Change change = new Change(action, "rules", holdings -> holdings.withOwnRules(present));
    change.check = check;
    change.alsoStore = store;
    return changes.apply(caller, space, options, change).outcome();
  }
}

package pass.controller.policies;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** What policies need to know of rule sets. */
public interface RuleCatalogue {
  /** Those of a shared set, or empty if there is no such set. Asked on every write: be quick. */
  Optional<Set<String>> categories(String ruleSet);

  /** Why a tenant's stored own rules would not load with these variables; empty if they would. */
  List<String> checkOwnRules(long tenant, Bindings bindings);

  /** The lines of a tenant's own rules as a revision left them; empty if it had none. */
  Optional<List<String>> ownRulesAt(long tenant, long revision);

  /** What puts a tenant's own rules back as a revision left them; empty if they are so now. */
  Optional<Restoration> restoreOwnRules(long tenant, long revision);

  /** Its members are the parameters of {@link Configs#changeOwnRules}. */
  record Restoration(boolean present, Consumer<Bindings> check, Runnable store) {}

  /**
   * What a tenant's rules run with.
   *
   * @param variables the operator's with the tenant's over them, in the rule language's notation
   * @param tables what {@code pass-agent compile} makes of the tenant's config
   */
  record Bindings(Map<String, String> variables, String tables) {}
}

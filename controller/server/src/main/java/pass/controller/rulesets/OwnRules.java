package pass.controller.rulesets;

import java.util.Optional;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;
import pass.controller.policies.RuleCatalogue.Bindings;
import pass.controller.tenants.TenantDeleted;
import pass.controller.tenants.Tenants;
import pass.controller.web.Problem;

/** A tenant's own rules: the set {@code tenant.UID}. Changes go the way of the tenant's config. */
@Component
final class OwnRules {
  /** One change. It is checked, perhaps again after a race, and then stored within the write. */
  final class Replacement {
    private final long tenant;
    private final Content content;
    private final Mode mode;
    private Prepared prepared;

    private Replacement(long tenant, Content content, Mode mode) {
      this.tenant = tenant;
      this.content = content;
      this.mode = mode;
    }

    void check(Bindings bindings) {
      Checked checked = checker.checkOwn(content, Variables.of(bindings.tables()));
      checked.requireFit(mode == Mode.strict);
      // A rejected rule counts too: a new variable could make it load.
      int count = checked.summary().loaded() + checked.summary().rejected();
      int quota = tenants.withUid(tenant).map(found -> found.terms().quota().rules()).orElse(0);
      if (count > quota) {
        throw Problem.invalid(
            null, "that makes %d rules, and the quota is %d".formatted(count, quota));
      }
      prepared = Prepared.of(checked);
    }

    Checked checked() {
      return prepared.checked();
    }

    void store() {
      RuleSet before = find(tenant).orElse(RuleSet.empty(tenant, nameOf(tenant), false));
      sets.publish(before, before.with(checked()), prepared);
      if (!content.digest().equals(before.digest())) {
        history.add(tenant, desired.advance(), content.digest());
      }
    }
  }

  private final RuleSetTable sets;
  private final OwnRuleHistory history;
  private final RuleChecker checker;
  private final Tenants tenants;
  private final DesiredState desired;

  OwnRules(
      RuleSetTable sets,
      OwnRuleHistory history,
      RuleChecker checker,
      Tenants tenants,
      DesiredState desired) {
    this.sets = sets;
    this.history = history;
    this.checker = checker;
    this.tenants = tenants;
    this.desired = desired;
  }

  Optional<RuleSet> find(long tenant) {
    return sets.find(tenant, nameOf(tenant));
  }

  boolean hasEverHad(long tenant) {
    return history.hasAny(tenant) || find(tenant).isPresent();
  }

  Replacement replacement(long tenant, Content content, Mode mode) {
    return new Replacement(tenant, content, mode);
  }

  /** Within the write. */
  void remove(long tenant) {
    find(tenant).ifPresent(sets::delete);
    history.add(tenant, desired.advance(), null);
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    find(tenant.uid()).ifPresent(sets::delete);
    history.forget(tenant.uid());
  }

  private static String nameOf(long tenant) {
    return RuleSet.OWN_PREFIX + tenant;
  }
}

package pass.controller.policies;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The checks that run a program. Each runs only if what it looks at has changed. */
@Component
final class Validator {
  private static final int MOST_CONFIG_BYTES = 1 << 20;
  private static final int MOST_OPERATOR_POLICIES = 10_000;
  private static final Pattern VARIABLE = Pattern.compile("variable \\$?([\\w.-]+)");

  private final Translator translator;
  private final ConfigStore store;
  private final Tenants tenants;
  private final RuleSetChecks rules;

  Validator(Translator translator, ConfigStore store, Tenants tenants, RuleSetChecks rules) {
    this.translator = translator;
    this.store = store;
    this.tenants = tenants;
    this.rules = rules;
  }

  Compiled validate(Config operator, Holdings before, Holdings after, Change change) {
    checkSize(after);
    Set<String> names = after.config().policies().keySet();
    Compiled compiled = new Trial(operator, after, names).run(translator);
    checkOrder(operator, after, change.listed, compiled);

    boolean hasMoved = !Objects.equals(before.scope(), after.scope());
    boolean isRebound = !before.config().variables().equals(after.config().variables());
    if (hasMoved) {
      checkScope(after);
    }
    if (isRebound
        || (hasMoved && !after.config().variables().isEmpty())
        || !before.config().overrides().equals(after.config().overrides())) {
      checkWithEngine(new Trial(operator, after, List.of()).run(translator).bindings().tables());
    }
    // A change that replaces the own rules checks the new ones itself.
    if ((hasMoved || isRebound) && change.alsoStore == null) {
      rules.checkOwnRules(after, compiled);
    }
    if (after.space().isOperator() && isRebound) {
      checkTenantsUnder(before.config(), after.config(), change.vetted);
    }
    return compiled;
  }

  private static void checkSize(Holdings holdings) {
    int count = holdings.config().json().path("policies").size();
    int most =
        holdings.terms() == null ? MOST_OPERATOR_POLICIES : holdings.terms().quota().policies();
    if (count > most) {
      throw new Refusal(
          "/policies", "that makes %d policies, and the quota is %d".formatted(count, most));
    }
    if (Json.MAPPER.writeValueAsBytes(holdings.config()).length > MOST_CONFIG_BYTES) {
      throw new Refusal(
          "", "the config would be over the limit of %d KiB".formatted(MOST_CONFIG_BYTES >> 10));
    }
  }

  // In a file the earlier of two equals wins, and here the first by name. No list may change its
  // meaning on the way.
  private void checkOrder(
      Config operator, Holdings holdings, List<String> listed, Compiled byName) {
    if (listed.equals(listed.stream().sorted(Config.BY_BYTES).toList())) {
      return;
    }
    Compiled asListed = new Trial(operator, holdings, listed).run(translator);
    asListed
        .samples()
        .forEach(
            (name, entry) -> {
              JsonNode sorted = byName.samples().getOrDefault(name, entry);
              if (entry.get("priority").asLong() < sorted.get("priority").asLong()) {
                throw new Refusal(
                    Json.pointer("/policies", name),
                    ("policy \"%s\" overlaps a later one of the same priority. The controller orders"
                            + " equals by name, not as listed, so give it a lower \"priority\"")
                        .formatted(name));
              }
            });
  }

  private void checkScope(Holdings holdings) {
    ObjectNode document = Json.object().put("default", "allow");
    ArrayNode list = document.putArray("tenants");
    for (Tenant other : tenants.all()) {
      if (other.uid() != holdings.space().uid()) {
        list.addObject().put("name", other.name()).set("scope", other.terms().scope());
      }
    }
    String own = "/tenants/" + list.size();
    list.addObject().put("name", holdings.space().name()).set("scope", holdings.scope());
    for (Notice error : translator.translate(document).errors()) {
      String pointer = error.pointer();
      throw new Refusal(
          pointer.startsWith(own) ? pointer.substring(own.length()) : null, error.detail());
    }
  }

  private void checkWithEngine(String tables) {
    Optional<String> objection = translator.objection(tables);
    if (objection.isPresent()) {
      Matcher variable = VARIABLE.matcher(objection.get());
      throw new Refusal(
          variable.find() ? "/variables/" + variable.group(1) : "/overrides",
          objection.get().replaceFirst("^device: ", ""));
    }
  }

  // Tenants' variables and rules may use the operator's variables. A new one breaks no rule.
  private void checkTenantsUnder(Config before, Config operator, Set<Change.Vetted> vetted) {
    boolean onlyAdds =
        before.variables().properties().stream()
            .allMatch(old -> old.getValue().equals(operator.variables().get(old.getKey())));
    ObjectNode document = operator.settings();
    ArrayNode withVariables = document.putArray("tenants");
    List<Holdings> all = store.tenants();
    all.stream()
        .filter(tenant -> !tenant.config().variables().isEmpty())
        .forEach(tenant -> withVariables.add(tenant.asTenant()));
    Translator.Translation translation = translator.translate(document);
    for (Notice error : translation.errors()) {
      throw new Refusal("/variables", error.detail());
    }
    checkWithEngine(translation.tables());
    JsonNode variables = operator.variables();
    for (Holdings tenant : all) {
      var state = new Change.Vetted(tenant.space().uid(), tenant.revision(), variables);
      if (tenant.hasOwnRules() && !onlyAdds && !vetted.contains(state)) {
        rules.checkOwnRules(tenant, new Trial(operator, tenant, List.of()).run(translator));
        vetted.add(state);
      }
    }
  }
}

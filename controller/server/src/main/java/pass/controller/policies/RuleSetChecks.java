package pass.controller.policies;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds a config against the {@link RuleCatalogue}. */
@Component
final class RuleSetChecks {
  private final ObjectProvider<RuleCatalogue> catalogue;

  RuleSetChecks(ObjectProvider<RuleCatalogue> catalogue) {
    this.catalogue = catalogue;
  }

  void checkOwnRules(Holdings holdings, Compiled compiled) {
    if (!holdings.hasOwnRules()) {
      return;
    }
    Space space = holdings.space();
    for (String error : catalogue.getObject().checkOwnRules(space.uid(), compiled.bindings())) {
      throw new Refusal(
          "/variables",
          "the rules of tenant \"%s\" would not load: %s".formatted(space.name(), error));
    }
  }

  /**
   * Refuses a changed policy that names an unknown set or category, and returns warnings. The other
   * policies are left alone: a feed that drops a category must not stop all changes.
   */
  List<Notice> checkNames(Holdings before, Holdings after, Compiled compiled) {
    Map<String, ObjectNode> old = before.config().policies();
    Map<String, ObjectNode> current = after.config().policies();
    List<Notice> warnings = new ArrayList<>();
    compiled
        .samples()
        .forEach(
            (name, entry) -> {
              JsonNode chain = entry.path("chain");
              for (int i = 0; i < chain.size(); i++) {
                if (Compiled.isIds(chain.get(i)) && !current.get(name).equals(old.get(name))) {
                  String index = current.get(name).path("chain").isArray() ? "/" + i : "";
                  String pointer = Json.pointer("/policies", name) + "/chain" + index;
                  if (!hasSharedRules(pointer, chain.get(i)) && !after.hasOwnRules()) {
                    warnings.add(
                        new Notice(
                            pointer,
                            "this step has no rules yet: there is no rule set \"default\""));
                  }
                }
              }
            });
    return warnings;
  }

  private boolean hasSharedRules(String pointer, JsonNode step) {
    String name = Compiled.ruleSet(step);
    Optional<Set<String>> known = catalogue.getObject().categories(name);
    if (known.isEmpty() && step.has("ruleSet")) {
      throw new Refusal(pointer + "/ruleSet", "there is no rule set \"%s\"".formatted(name));
    }
    JsonNode categories = step.path("categories");
    for (int i = 0; i < categories.size(); i++) {
      String category = categories.get(i).asString();
      if (known.isEmpty()) {
        throw new Refusal(
            pointer + "/categories", "there is no rule set \"default\"; name one with \"ruleSet\"");
      } else if (known.get().stream().noneMatch(category::equalsIgnoreCase)) {
        throw new Refusal(
            pointer + "/categories/" + i,
            "rule set \"%s\" has no category \"%s\"".formatted(name, category));
      }
    }
    return known.isPresent();
  }
}

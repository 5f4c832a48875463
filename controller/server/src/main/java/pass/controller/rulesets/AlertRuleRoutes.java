package pass.controller.rulesets;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.alerts.AlertLookup;
import pass.controller.web.Page;
import pass.controller.web.Places;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A tenant cannot download a shared set, whose licence may forbid it, but sees what has fired. */
@RestController
@Tag(name = "Alerts")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class AlertRuleRoutes {
  /**
   * A rule as it is now, which may be a later revision than the one that fired.
   *
   * @param ruleSet left out for a tenant's own rule
   */
  record AlertRule(
      @Nullable String ruleSet, String file, int line, @Nullable String category, String text) {}

  private static final int MOST_SETS = 100;

  private final Places places = new Places("rule look-ups", 2, 8);
  private final AlertLookup alerts;
  private final RuleSetTable sets;
  private final OwnRules own;
  private final RuleResults results;
  private final RuleQuotes quotes;

  AlertRuleRoutes(
      AlertLookup alerts, RuleSetTable sets, OwnRules own, RuleResults results, RuleQuotes quotes) {
    this.alerts = alerts;
    this.sets = sets;
    this.own = own;
    this.results = results;
    this.quotes = quotes;
  }

  @GetMapping("/alerts/{id}/rules")
  @Operation(summary = "Show the rules that have an alert's sid and message")
  Page<AlertRule> listAlertRules(Caller caller, Space space, @PathVariable long id) {
    try (var unused = places.take(caller.tenant())) {
      AlertLookup.Stored stored = alerts.get(caller, space, id);
      JsonNode event = JsonMapper.shared().readTree(stored.json());
      List<AlertRule> rules =
          sources(stored.tenant(), event.path("pass")).stream()
              .flatMap(set -> find(set, event.path("alert")).stream())
              .toList();
      return new Page<>(rules, null);
    }
  }

  /**
   * A tenant chooses the sid and message of its own rules, so those prove nothing. An alert that
   * does not say whose rule fired, as an older device's, counts as an own rule's if it can be one.
   */
  private List<RuleSet> sources(long tenant, JsonNode pass) {
    if (pass.has("function")) {
      return List.of();
    }
    JsonNode said = pass.path("own_rule");
    boolean isOwn = said.isBoolean() ? said.asBoolean() : own.hasEverHad(tenant);
    return isOwn ? own.find(tenant).stream().toList() : sets.sharedAfter("", MOST_SETS);
  }

  private Optional<AlertRule> find(RuleSet set, JsonNode alert) {
    Long sid = alert.path("signature_id").asLong(-1);
    String message = alert.path("signature").asString("");
    String name = set.tenant() == 0 ? set.name() : null;
    return results.of(set).stream()
        .filter(rule -> sid.equals(rule.sid()) && !rule.status().equals(RuleResult.NOTICE))
        .filter(rule -> message.equals(Objects.requireNonNullElse(rule.msg(), "")))
        .findFirst()
        .flatMap(
            rule ->
                quotes
                    .of(set, rule)
                    .map(
                        text ->
                            new AlertRule(name, rule.file(), rule.line(), rule.category(), text)));
  }
}

package pass.controller.rulesets;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.desired.DesiredObject;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.policies.Configs;
import pass.controller.policies.Translator;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/**
 * How shared sets and policies rest on each other. Its answers name tenants: never show them one.
 */
@Component
final class Dependants {
  private static final int SHOWN = 10;

  /** As the agent reads it. */
  private static final Pattern NO = Pattern.compile("false|no|off", Pattern.CASE_INSENSITIVE);

  private final Configs configs;
  private final Translator translator;
  private final DesiredState desired;

  Dependants(Configs configs, Translator translator, DesiredState desired) {
    this.configs = configs;
    this.translator = translator;
    this.desired = desired;
  }

  static String some(List<String> all) {
    String shown = String.join(", ", all.subList(0, Math.min(SHOWN, all.size())));
    return all.size() > SHOWN ? shown + " and " + (all.size() - SHOWN) + " more" : shown;
  }

  List<String> usersOf(String ruleSet) {
    return configs.usersOf(ruleSet);
  }

  /** Each use by a policy of a category that a set has and {@code next} lacks. */
  List<String> losses(RuleSet set, Summary next) {
    Set<String> gone = new TreeSet<>(set.summary().categories().keySet());
    gone.removeAll(next.categories().keySet());
    var losses = new ArrayList<String>();
    for (DesiredObject object :
        gone.isEmpty() ? List.<DesiredObject>of() : desired.all().objects()) {
      if (object.type() == ObjectType.POLICY && object.body().contains("\"categories\"")) {
        JsonNode policy = Json.parse(object.body());
        String owner = policy.path("tenant").asString("the operator");
        categories(policy, set.name())
            .filter(gone::contains)
            .forEach(
                name -> losses.add("%s (policy %s of %s)".formatted(name, object.name(), owner)));
      }
    }
    return losses;
  }

  Map<String, String> operatorVariables() {
    var document = Json.object().put("default", "allow");
    document.set("variables", configs.of(Space.OPERATOR).config().json().get("variables"));
    return Variables.of(translator.translate(document).tables());
  }

  private static Stream<String> categories(JsonNode policy, String ruleSet) {
    return oneOrMany(policy.path("chain"))
        .filter(step -> !NO.matcher(policy.path("enabled").asString("")).matches())
        .filter(step -> step.path("ruleSet").asString("default").equals(ruleSet))
        .flatMap(step -> oneOrMany(step.path("categories")))
        .map(category -> category.asString("").toLowerCase(Locale.ROOT));
  }

  private static Stream<JsonNode> oneOrMany(JsonNode node) {
    return node.isArray() ? node.valueStream() : Stream.of(node);
  }
}

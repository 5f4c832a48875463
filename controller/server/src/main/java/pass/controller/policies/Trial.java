package pass.controller.policies;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Notice;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One space's holdings as a policy document, beside the operator's, which it may rest on. The
 * pointers that come out are into its config, with a policy's name in place of its index.
 */
final class Trial {
  private static final int USUAL_PRIORITY = 1000;
  private static final Pattern POLICY = Pattern.compile("/policies/(\\d+)(.*)", Pattern.DOTALL);

  private final Holdings holdings;
  private final List<String> order;
  private final ObjectNode document;

  /** {@code order} has the names of the policies to include. */
  Trial(Config operator, Holdings holdings, Collection<String> order) {
    this.holdings = holdings;
    this.order = List.copyOf(order);
    ArrayNode policies = Json.array();
    Map<String, ObjectNode> all = holdings.config().policies();
    long tomorrow = Instant.now().plus(Duration.ofDays(1)).getEpochSecond();
    for (String name : order) {
      ObjectNode policy = Merging.shallowCopy(all.get(name));
      // Left out as expired, it would escape the quota and the check of its rule sets, and yet run
      // on a device whose clock is behind.
      if (policy.hasNonNull("expires") && policy.get("expires").asLong() < tomorrow) {
        policy.put("expires", tomorrow);
      }
      // With a priority spelled out, the agent reports overlaps that only the names decide.
      policies.add(policy.has("priority") ? policy : policy.put("priority", USUAL_PRIORITY));
    }
    if (holdings.space().isOperator()) {
      document = holdings.config().settings().set("policies", policies);
    } else {
      ObjectNode tenant = holdings.asTenant().set("policies", policies);
      tenant.putObject("quota").put("entries", holdings.terms().quota().entries());
      document = order.isEmpty() ? operator.settings() : Merging.shallowCopy(operator.json());
      document.putArray("tenants").add(tenant);
    }
  }

  /** Throws if the agent refuses the document. */
  Compiled run(Translator translator) {
    Translator.Translation translation = translator.translate(document);
    if (!translation.errors().isEmpty()) {
      throw new Refusal(
          translation.errors().stream()
              .map(error -> own(error).orElse(Notice.of(error.detail())))
              .toList());
    }
    List<Notice> warnings =
        translation.warnings().stream().flatMap(warning -> own(warning).stream()).toList();
    return Compiled.of(holdings.space(), translation.tables(), warnings);
  }

  private Optional<Notice> own(Notice notice) {
    String base = holdings.space().isOperator() ? "" : "/tenants/0";
    if (!notice.pointer().startsWith(base)) {
      return Optional.empty();
    }
    String pointer = notice.pointer().substring(base.length());
    Matcher policy = POLICY.matcher(pointer);
    if (policy.matches()) {
      pointer =
          Json.pointer("/policies", order.get(Integer.parseInt(policy.group(1)))) + policy.group(2);
    }
    return Optional.of(new Notice(pointer, notice.detail()));
  }
}

package pass.controller.policies;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.regex.Pattern;
import pass.controller.web.Described;
import pass.controller.web.Merging;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One policy of a document. */
@Described("Policy")
record Policy(@JsonValue ObjectNode json) {
  // It fits in a URL, and sorts after the names of blocks.
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][^/\\\\]*");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  Policy {}

  static Policy of(String pointer, JsonNode written) {
    if (!(written instanceof ObjectNode object)) {
      throw Problem.invalid(pointer, "expected a policy, such as {name: web, chain: [sfw]}");
    }
    JsonNode name = object.path("name");
    if (!(name.isString() || name.isNumber()) || !NAME.matcher(name.asString()).matches()) {
      throw Problem.invalid(
          pointer + "/name",
          "a policy needs a name that starts with a letter, a digit or \"_\", and has no slash");
    }
    JsonNode expires = object.path("expires");
    if (object.hasNonNull("expires") && !(expires.isIntegralNumber() && expires.asLong(0) > 0)) {
      throw Problem.invalid(pointer + "/expires", "expected a number of seconds since 1970");
    }
    return new Policy(Merging.shallowCopy(object).put("name", name.asString()));
  }

  String name() {
    return json.get("name").asString();
  }
}

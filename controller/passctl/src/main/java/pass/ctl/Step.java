package pass.ctl;

import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One object that a document asks for, beside what the controller has.
 *
 * @param pointer where it stands in the document
 * @param given the members to replace; the others stay
 * @param etag of {@code stored}, or null if that does not exist yet
 * @param standsAlone whether the controller can judge it before the earlier steps are taken
 */
record Step(
    String title,
    String method,
    String target,
    String pointer,
    ObjectNode given,
    JsonNode stored,
    String etag,
    boolean standsAlone) {

  Request request() {
    return new Request(method, target).header("If-Match", etag).json(given);
  }

  List<Difference> differences() {
    return Difference.between(stored, given);
  }
}

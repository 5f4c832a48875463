package pass.controller.web;

import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The reply to a write: the object's own members, with the revision and the warnings. */
public record Written<T>(@Nullable T object, Outcome outcome) {
  @JsonValue
  ObjectNode members() {
    ObjectNode members = Json.object();
    if (object != null) {
      members.setAll((ObjectNode) Json.tree(object));
    }
    members.put("revision", outcome.revision()).set("warnings", Json.tree(outcome.warnings()));
    return outcome.dryRun() ? members.put("dryRun", true) : members;
  }
}

package pass.controller.web;

import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How a request's members meet the stored ones. In each, null removes a member. */
public final class Merging {
  private Merging() {}

  /** Without what a reply adds, so that a reply can be sent back. */
  public static ObjectNode request(ObjectNode body) {
    return body.deepCopy().without(List.of("revision", "warnings", "dryRun"));
  }

  /** RFC 7396: objects are merged at every depth, and lists are replaced. */
  public static ObjectNode patch(JsonNode stored, ObjectNode patch) {
    ObjectNode result = stored instanceof ObjectNode object ? shallowCopy(object) : Json.object();
    for (Map.Entry<String, JsonNode> member : patch.properties()) {
      String name = member.getKey();
      if (member.getValue() instanceof ObjectNode inner) {
        result.set(name, patch(result.path(name), inner));
      } else {
        setOrRemove(result, name, member.getValue());
      }
    }
    return result;
  }

  /** Replaces each member that is given, and keeps the others. */
  public static ObjectNode overlay(ObjectNode stored, ObjectNode given) {
    ObjectNode result = shallowCopy(stored);
    given.properties().forEach(member -> setOrRemove(result, member.getKey(), member.getValue()));
    return result;
  }

  /** A warning for each stored member that a PUT does not mention. */
  public static List<Notice> leftOut(JsonNode stored, ObjectNode given, String consequence) {
    return stored.properties().stream()
        .filter(member -> !given.has(member.getKey()))
        .filter(member -> member.getValue().isValueNode() || !member.getValue().isEmpty())
        .map(Map.Entry::getKey)
        .map(
            name ->
                new Notice(
                    Json.pointer("", name), "\"%s\" was left out, %s".formatted(name, consequence)))
        .toList();
  }

  public static ObjectNode shallowCopy(ObjectNode object) {
    return Json.object().setAll(object);
  }

  private static void setOrRemove(ObjectNode object, String name, JsonNode value) {
    if (value.isNull()) {
      object.remove(name);
    } else {
      object.set(name, value);
    }
  }
}

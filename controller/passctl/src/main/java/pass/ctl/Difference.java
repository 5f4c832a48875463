package pass.ctl;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A policy, variable, override or setting that would change. One side may be null. */
record Difference(String path, JsonNode before, JsonNode after) {
  /** Only the members of {@code given} are compared, since a write leaves the others. */
  static List<Difference> between(JsonNode stored, ObjectNode given) {
    Map<String, JsonNode> before = new TreeMap<>();
    Map<String, JsonNode> after = new TreeMap<>();
    for (String member : given.propertyNames()) {
      split(member, stored.path(member), before);
      split(member, given.get(member), after);
    }
    Set<String> paths = new TreeSet<>(before.keySet());
    paths.addAll(after.keySet());
    return paths.stream()
        .filter(path -> !Objects.equals(before.get(path), after.get(path)))
        .map(path -> new Difference(path, before.get(path), after.get(path)))
        .toList();
  }

  static Difference of(JsonNode json) {
    return new Difference(json.path("path").asString(), json.get("before"), json.get("after"));
  }

  ObjectNode json() {
    return Json.of("path", path, "before", before, "after", after);
  }

  void print(Terminal terminal) {
    terminal.say("@@ " + path);
    List<String> old = lines(before);
    List<String> fresh = lines(after);
    int head = 0;
    while (head < Math.min(old.size(), fresh.size()) && old.get(head).equals(fresh.get(head))) {
      head++;
    }
    int tail = 0;
    while (head + tail < Math.min(old.size(), fresh.size())
        && old.get(old.size() - 1 - tail).equals(fresh.get(fresh.size() - 1 - tail))) {
      tail++;
    }
    old.subList(0, head).forEach(line -> terminal.say("  " + line));
    old.subList(head, old.size() - tail).forEach(line -> terminal.say("- " + line));
    fresh.subList(head, fresh.size() - tail).forEach(line -> terminal.say("+ " + line));
    old.subList(old.size() - tail, old.size()).forEach(line -> terminal.say("  " + line));
  }

  private static List<String> lines(JsonNode value) {
    return value == null ? List.of() : Json.yamlLines(value);
  }

  private static void split(String member, JsonNode value, Map<String, JsonNode> parts) {
    if (value.isArray() && (member.equals("policies") || member.equals("overrides"))) {
      for (JsonNode item : value) {
        String path = member + "/" + item.path("name").asString(item.path("sid").asString(""));
        // A repeated name must not hide behind its twin.
        parts.put(parts.containsKey(path) ? path + " #" + parts.size() : path, item);
      }
    } else if (value.isObject() && member.equals("variables")) {
      value.properties().forEach(each -> parts.put(member + "/" + each.getKey(), each.getValue()));
    } else if (!value.isMissingNode() && !value.isNull()) {
      parts.put(member, value);
    }
  }
}

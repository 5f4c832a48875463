package pass.controller.policies;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What differs between the configs and own rules of two revisions. */
record Diff(long from, long to, List<Difference> changes) {
  /** A policy, variable, override or setting. What is new has no {@code before}. */
  record Difference(String path, @Nullable JsonNode before, @Nullable JsonNode after) {}

  static Diff of(long from, Config before, long to, Config after) {
    Map<String, JsonNode> old = parts(before);
    Map<String, JsonNode> current = parts(after);
    Set<String> paths = new TreeSet<>(old.keySet());
    paths.addAll(current.keySet());
    return new Diff(
        from,
        to,
        paths.stream()
            .filter(path -> !Objects.equals(old.get(path), current.get(path)))
            .map(path -> new Difference(path, old.get(path), current.get(path)))
            .toList());
  }

  /** Rules may be megabytes, so each side shows only the lines that the other lacks. */
  Diff withOwnRules(Optional<List<String>> before, Optional<List<String>> after) {
    if (before.equals(after)) {
      return this;
    }
    var rules = new Difference("rules", onlyIn(before, after), onlyIn(after, before));
    return new Diff(from, to, Stream.concat(changes.stream(), Stream.of(rules)).toList());
  }

  private static @Nullable JsonNode onlyIn(
      Optional<List<String>> side, Optional<List<String>> other) {
    Set<String> shared = new HashSet<>(other.orElse(List.of()));
    return side.map(lines -> lines.stream().filter(line -> !shared.contains(line)).toList())
        .map(Json::tree)
        .orElse(null);
  }

  private static Map<String, JsonNode> parts(Config config) {
    Map<String, JsonNode> parts = new HashMap<>();
    config.policies().forEach((name, policy) -> parts.put("policies/" + name, policy));
    config
        .variables()
        .properties()
        .forEach(each -> parts.put("variables/" + each.getKey(), each.getValue()));
    RuleOverride.allOf(config).forEach(each -> parts.put("overrides/" + each.key(), each.json()));
    ObjectNode rest = config.settings().without(List.of("variables", "overrides"));
    rest.properties().forEach(each -> parts.put(each.getKey(), each.getValue()));
    return parts;
  }
}

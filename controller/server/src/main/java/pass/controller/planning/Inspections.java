package pass.controller.planning;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import pass.controller.counters.DeviceTraffic;
import pass.controller.desired.DesiredObject;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/** Finds, in what a device is sent, the policies that inspect. */
@Component
final class Inspections {
  private record Candidate(long uid, Inspection inspection) {}

  private final DesiredState desired;
  private final DeviceTraffic traffic;

  Inspections(DesiredState desired, DeviceTraffic traffic) {
    this.desired = desired;
    this.traffic = traffic;
  }

  /** Of those with this tenant and name, where given, the one that has seen the most packets. */
  Optional<Inspection> busiest(Subject device, @Nullable String tenant, @Nullable String policy) {
    Map<Long, Map<String, Map<String, Long>>> counted = new HashMap<>();
    return on(device)
        .filter(each -> tenant == null || tenant.equals(each.inspection.source().tenant()))
        .filter(each -> policy == null || policy.equals(each.inspection.source().policy()))
        .max(
            Comparator.comparingLong(
                each ->
                    counted
                        .computeIfAbsent(each.uid, uid -> traffic.byPolicy(device.id(), uid))
                        .getOrDefault(each.inspection.source().policy(), Map.of())
                        .getOrDefault("packets", 0L)))
        .map(Candidate::inspection);
  }

  /** What has become of the policy that was calibrated. */
  Optional<Inspection> successor(Subject device, Inspection.Source source) {
    return on(device)
        .map(Candidate::inspection)
        .filter(each -> Objects.equals(each.source().tenant(), source.tenant()))
        .filter(each -> each.source().policy().equals(source.policy()))
        .findFirst();
  }

  private Stream<Candidate> on(Subject device) {
    Map<ObjectType, List<DesiredObject>> objects =
        desired.all().objects().stream()
            .filter(object -> object.isPlacedOn(device.name()))
            .collect(Collectors.groupingBy(DesiredObject::type));
    Map<String, String> digests = new HashMap<>();
    for (DesiredObject set : objects.getOrDefault(ObjectType.RULE_SET, List.of())) {
      digests.put(set.name(), Json.parse(set.body()).required("digest").asString());
    }
    // The operator's settings are those of tenant 0.
    Map<Long, JsonNode> owners = new HashMap<>(Map.of(0L, Json.object()));
    Stream.of(ObjectType.SETTINGS, ObjectType.TENANT)
        .flatMap(type -> objects.getOrDefault(type, List.of()).stream())
        .forEach(owner -> owners.put(owner.tenant(), Json.parse(owner.body())));
    return objects.getOrDefault(ObjectType.POLICY, List.of()).stream()
        .flatMap(policy -> candidate(policy, owners, digests).stream())
        .filter(each -> !each.inspection.ruleSets().isEmpty());
  }

  private static Optional<Candidate> candidate(
      DesiredObject object, Map<Long, JsonNode> owners, Map<String, String> digests) {
    JsonNode policy = Json.parse(object.body());
    JsonNode tenant = object.tenant() == 0 ? null : owners.get(object.tenant());
    return oneOrMany(policy.path("chain"))
        .filter(step -> policy.path("enabled").asBoolean(true))
        .filter(step -> (step.isObject() ? step.path("function") : step).asString("").equals("ids"))
        .findFirst()
        .map(
            step -> {
              var source =
                  new Inspection.Source(
                      policy.path("tenant").stringValue(null),
                      object.name(),
                      step.path("ruleSet").stringValueOpt().orElse("default"));
              return new Candidate(
                  object.tenant(), new Inspection(source, owners.get(0L), tenant, step, digests));
            });
  }

  /** A document may leave out the brackets of a list of one. */
  static Stream<JsonNode> oneOrMany(JsonNode node) {
    return node.isArray() ? node.valueStream() : Stream.of(node);
  }
}

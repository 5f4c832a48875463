package pass.controller.tenancy;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import pass.controller.policies.Capacity;
import pass.controller.policies.Holdings;
import pass.controller.tenants.Terms;
import pass.controller.web.Bodies;
import pass.controller.web.Described;
import pass.controller.web.Json;
import pass.controller.web.Names;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A tenant as the API shows it: its name and its terms. */
@Described("Tenant")
record TenantBody(@JsonValue ObjectNode json) {
  private record Members(
      String name,
      JsonNode scope,
      QuotaMembers quota,
      Integer weight,
      JsonNode devices,
      String description) {}

  private record QuotaMembers(
      Integer entries, Integer policies, Integer rules, Integer datasetBytes) {}

  private static final int MOST_SCOPE_CHARACTERS = 32 << 10;
  private static final int MOST_DEVICES = 1000;
  private static final int MOST_DESCRIPTION = 1000;

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  TenantBody {}

  static TenantBody of(String name, Terms terms) {
    ObjectNode json = Json.object().put("name", name).setAll((ObjectNode) Json.tree(terms));
    return new TenantBody(terms.devices() == null ? json.put("devices", "all") : json);
  }

  static TenantBody of(Holdings holdings) {
    return of(holdings.space().name(), holdings.terms());
  }

  /** The scope is the agent's to judge. */
  static Terms termsOf(String name, ObjectNode written) {
    Members given = Bodies.bind(written, Members.class);
    if (given.name != null && !given.name.equals(name)) {
      throw Problem.invalid("/name", "a tenant cannot be renamed");
    }
    if (given.scope == null || given.scope.isNull()) {
      throw Problem.invalid("/scope", "a tenant needs a scope, such as [10.1.0.0/24]");
    }
    if (Json.text(given.scope).length() > MOST_SCOPE_CHARACTERS) {
      throw Problem.invalid(
          "/scope", "a scope has at most %d KiB".formatted(MOST_SCOPE_CHARACTERS >> 10));
    }
    if (given.description != null && given.description.length() > MOST_DESCRIPTION) {
      throw Problem.invalid(
          "/description", "this is over %d characters".formatted(MOST_DESCRIPTION));
    }
    QuotaMembers quota =
        given.quota == null ? new QuotaMembers(null, null, null, null) : given.quota;
    return new Terms(
        given.scope,
        new Terms.Quota(
            number("/quota/entries", quota.entries, 0, 5000, Capacity.DEVICE_ENTRIES),
            number("/quota/policies", quota.policies, 0, 1000, 10_000),
            number("/quota/rules", quota.rules, 0, 1000, 100_000),
            number(
                "/quota/datasetBytes",
                quota.datasetBytes,
                0,
                Terms.Quota.USUAL_DATASET_BYTES,
                1 << 30)),
        number("/weight", given.weight, 1, 1, 1000),
        devices(given.devices),
        given.description);
  }

  private static int number(
      String pointer, @Nullable Integer given, int least, int usual, int most) {
    if (given != null && (given < least || given > most)) {
      throw Problem.invalid(pointer, "expected a number from %d to %d".formatted(least, most));
    }
    return given == null ? usual : given;
  }

  private static @Nullable List<String> devices(@Nullable JsonNode given) {
    if (given == null || given.isNull() || given.asString("").equals("all")) {
      return null;
    }
    if (!given.isArray() || given.size() > MOST_DEVICES) {
      throw Problem.invalid(
          "/devices", "expected \"all\", or a list of at most %d names".formatted(MOST_DEVICES));
    }
    Set<String> names = new TreeSet<>();
    for (int i = 0; i < given.size(); i++) {
      names.add(Names.check("/devices/" + i, given.get(i).asString("")));
    }
    return List.copyOf(names);
  }
}

package pass.ctl;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Cuts a document into the controller's objects, and keeps those that would change. */
final class Plan {
  /** `get config` puts it in a document, which then replaces only what it was made from. */
  static final String ETAG = "x-etag";

  private static final List<String> TERMS =
      List.of("name", "scope", "quota", "weight", "devices", "description");

  private final Session session;
  private final Document document;
  private final List<Step> steps = new ArrayList<>();

  private Plan(Session session, Document document) {
    this.session = session;
    this.document = document;
  }

  static List<Step> of(Session session, Document document) {
    Plan plan = new Plan(session, document);
    Optional<String> tenant = session.tenant();
    if (tenant.isPresent() && document.root.has("tenants")) {
      throw document.refusal("/tenants", "this is for an operator, without --tenant");
    }
    ObjectNode config = document.root.deepCopy().without("tenants");
    plan.addConfig(tenant.orElse("the operator"), session.space(), "", config, true);
    plan.addTenants(document.root.path("tenants"));
    return plan.steps;
  }

  private void addTenants(JsonNode tenants) {
    if (!tenants.isArray() && document.root.hasNonNull("tenants")) {
      throw document.refusal("/tenants", "expected a list");
    }
    Set<String> names = new HashSet<>();
    for (int i = 0; i < tenants.size(); i++) {
      String name = tenants.get(i).path("name").asString("");
      if (name.isEmpty() || !names.add(name)) {
        throw document.refusal("/tenants/" + i + "/name", "a tenant needs a name of its own");
      }
      addTenant(name, "/tenants/" + i, (ObjectNode) tenants.get(i));
    }
  }

  private void addTenant(String name, String pointer, ObjectNode tenant) {
    String space = Session.spaceOf(name);
    ObjectNode terms = tenant.deepCopy().retain(TERMS).put("name", name);
    ObjectNode config = tenant.deepCopy().without(TERMS);
    if (terms.path("quota").isNumber()) {
      terms.set("quota", Json.of("entries", terms.get("quota")));
    }
    Optional<Api.Reply> found = session.api().find(space);
    String title = "tenant " + name;
    if (found.isEmpty()) {
      JsonNode none = Json.object();
      add(new Step(title, "POST", "/tenants", pointer, terms, none, null, true));
      add(
          new Step(
              "config of " + name,
              "PUT",
              space + "/config",
              pointer,
              plain(config),
              none,
              null,
              false));
      return;
    }
    JsonNode stored = found.get().json();
    // The controller fills in the quotas that are left out, and sorts the devices.
    if (terms.get("quota") instanceof ObjectNode quota) {
      stored.path("quota").properties().forEach(q -> quota.putIfAbsent(q.getKey(), q.getValue()));
    }
    if (terms.get("devices") instanceof ArrayNode devices) {
      terms.set(
          "devices",
          Json.MAPPER.valueToTree(
              devices.valueStream().map(each -> each.asString("")).sorted().toList()));
    }
    Step step = new Step(title, "PUT", space, pointer, terms, stored, found.get().etag(), true);
    addConfig(name, space, pointer, config, !add(step));
  }

  private void addConfig(
      String owner, String space, String pointer, ObjectNode config, boolean standsAlone) {
    Api.Reply stored = session.api().get(space + "/config");
    String etag = config.has(ETAG) ? '"' + config.get(ETAG).asString("") + '"' : stored.etag();
    add(
        new Step(
            "config of " + owner,
            "PUT",
            space + "/config",
            pointer,
            plain(config),
            stored.json(),
            etag,
            standsAlone));
  }

  private boolean add(Step step) {
    return !step.differences().isEmpty() && steps.add(step);
  }

  /** Without the keys that only hold anchors. */
  static ObjectNode plain(ObjectNode config) {
    return config
        .deepCopy()
        .without(config.propertyNames().stream().filter(key -> key.startsWith("x-")).toList());
  }
}

package pass.ctl;

import tools.jackson.databind.JsonNode;

/** Flows and their policies, in words. */
final class Flows {
  private Flows() {}

  static String describe(JsonNode flow) {
    return "%s %s -> %s%s"
        .formatted(
            flow.path("protocol").asString(),
            end(flow, "source"),
            end(flow, "destination"),
            segment(flow));
  }

  static String segment(JsonNode flow) {
    return (flow.has("vlan") ? " vlan " + flow.get("vlan") : "")
        + (flow.has("vni") ? " vni " + flow.get("vni") : "");
  }

  /** Of an object with an owner and a policy. */
  static String policy(JsonNode decided) {
    String name = decided.path("policy").asString();
    boolean isOperators = decided.path("owner").asString().equals("operator");
    if (name.equals("default")) {
      return isOperators ? "the operator's default" : "the tenant's default";
    }
    String kind = name.startsWith("#block-") ? "block " + name.replaceFirst(".*-", "") : null;
    return (isOperators ? "the operator's " : "") + (kind != null ? kind : "policy " + name);
  }

  private static String end(JsonNode flow, String name) {
    String address = flow.path(name).asString();
    if (!flow.has(name + "Port")) {
      return address;
    }
    return (address.contains(":") ? "[" + address + "]" : address) + ":" + flow.get(name + "Port");
  }
}

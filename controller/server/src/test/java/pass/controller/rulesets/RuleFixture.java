package pass.controller.rulesets;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import pass.controller.desired.DesiredObject;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/** A controller, a new tenant, and a name that no set has yet. */
abstract class RuleFixture {
  static final String BAD =
      "alert tcp any any -> any any (msg:\"bad\"; lua:script.lua; sid:9000;)\n";

  private static final AtomicInteger SETS = new AtomicInteger();

  final String name = "set-" + SETS.incrementAndGet();
  final String path = "/rule-sets/" + name;
  final TestController controller;
  final Api operator;
  final TestTenant tenant;
  final DesiredState desired;

  RuleFixture(Vendor vendor) {
    controller = TestController.shared(vendor);
    operator = controller.operator();
    tenant = controller.newTenant();
    desired = controller.bean(DesiredState.class);
  }

  static List<String> each(Reply page, String member) {
    return page.expect(200).json().get("items").findValuesAsString(member);
  }

  Reply upload(String query, byte[] content) {
    return operator.send("PUT", path + "/content" + query, content);
  }

  Reply inspectWith(String categories) {
    String policy = "{chain: [{function: ids, ruleSet: %s, categories: %s}]}";
    return tenant.admin().put(tenant.path("/policies/web"), policy.formatted(name, categories));
  }

  Optional<DesiredObject> object(ObjectType type, String key) {
    return desired.all().objects().stream()
        .filter(object -> object.type() == type && object.name().equals(key))
        .findAny();
  }

  JsonNode body(ObjectType type, String key) {
    return Json.parse(object(type, key).orElseThrow().body());
  }

  String publishedDigest(String set) {
    return body(ObjectType.RULE_SET, set).get("digest").asString();
  }
}

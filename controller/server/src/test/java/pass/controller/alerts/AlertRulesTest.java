package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class AlertRulesTest {
  private static final String SHARED =
      """
      alert tcp any any -> any any (msg:"a \\"shared\\" one"; \\
      # between its options
        content:"marker"; sid:8801;)""";
  private static final String OWN =
      "alert udp any any -> any any (msg:\"own\"; content:\"secret\"; sid:8801;)";

  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final TestTenant tenant = controller.newTenant();

  @BeforeEach
  void upload() {
    String after = "\nalert tcp any any -> any 1 (sid:8802;)\n";
    controller
        .operator()
        .put("/rule-sets/quoted/content", "# first\n" + SHARED + after)
        .expect(201);
  }

  @AfterEach
  void remove() {
    controller.operator().delete("/rule-sets/quoted").expect(200);
  }

  @Test
  void aSharedRuleIsQuotedWholeAndAlone() {
    JsonNode rules = rulesOfAlert(tenant, 8801, "a \"shared\" one");

    assertThat(rules.findValuesAsString("text")).containsExactly(SHARED);
    assertThat(rules.at("/0/ruleSet").asString()).isEqualTo("quoted");
    assertThat(rules.at("/0/line").asInt()).isEqualTo(2);
    assertThat(rulesOfAlert(tenant, 8802, "").at("/0/line").asInt()).isEqualTo(5);
  }

  @Test
  void anOwnRuleIsShownOnlyForItsTenantsAlerts() {
    tenant.admin().put(tenant.path("/rules"), OWN).expect(200);

    JsonNode rules = rulesOfAlert(tenant, 8801, "own");

    assertThat(rules.findValuesAsString("text")).containsExactly(OWN);
    assertThat(rules.get(0).has("ruleSet")).isFalse();
    assertThat(rulesOfAlert(controller.newTenant(), 8801, "own")).isEmpty();
  }

  @Test
  void aRuleThatOnlySharesTheSidIsNotTheOneThatFired() {
    assertThat(rulesOfAlert(tenant, 8801, "an own rule that has since been removed")).isEmpty();
  }

  private JsonNode rulesOfAlert(TestTenant owner, long sid, String signature) {
    ObjectNode event = Events.event(sid);
    event.withObject("alert").put("signature", signature);
    new Events(controller, "edge").send(owner.uid(), event);
    String id = owner.viewer().get(owner.path("/alerts")).at("/items/0/id");
    String path = "/alerts/" + id + "/rules";
    JsonNode reply = owner.viewer().get(owner.path(path)).expect(200).json();
    assertThat(controller.operator().get("/operator" + path).json()).isEqualTo(reply);
    return reply.get("items");
  }
}

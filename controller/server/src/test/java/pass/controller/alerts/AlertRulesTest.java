package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.test.util.ReflectionTestUtils;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import pass.controller.web.Places;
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

  @Test
  void anOwnRulesAlertIsNeverAnsweredFromASharedSet() {
    String lookalike = "alert ip any any -> any any (ttl:>0; sid:8802;)";
    tenant.admin().put(tenant.path("/rules"), lookalike).expect(200);
    assertThat(rulesOfAlert(tenant, 8802, "", "{\"own_rule\": true}").findValuesAsString("text"))
        .containsExactly(lookalike);
    tenant.admin().delete(tenant.path("/rules")).expect(200);

    assertThat(rulesOfAlert(tenant, 8802, "", "{\"own_rule\": true}")).isEmpty();
    assertThat(rulesOfAlert(tenant, 8802, "", "{}")).isEmpty();
    assertThat(rulesOfAlert(tenant, 8802, "", "{\"own_rule\": false}")).hasSize(1);
  }

  @Test
  void anOutsideFunctionsAlertHasNoRule() {
    assertThat(rulesOfAlert(tenant, 8802, "", "{\"function\": \"waf\"}")).isEmpty();
  }

  @Test
  void aTenantHasOnlySoManyLookUpsAtOnce() throws ClassNotFoundException {
    Object routes = controller.bean(Class.forName("pass.controller.rulesets.AlertRuleRoutes"));
    Places places = (Places) ReflectionTestUtils.getField(routes, "places");
    try (var unused = places.take(tenant.uid());
        var unusedToo = places.take(tenant.uid())) {
      tenant.viewer().get(tenant.path("/alerts/1/rules")).expect(429);
      assertThat(rulesOfAlert(controller.newTenant(), 8802, "")).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "SearchRoutes, /alerts, 4",
    "ExportRoutes, /alerts/export, 2",
    "StreamRoutes, /alerts/stream, 16"
  })
  void aTenantHasOnlySoManyQueriesAtOnce(String routes, String path, int most) throws Exception {
    Object bean = controller.bean(Class.forName("pass.controller.alerts." + routes));
    Places places = (Places) ReflectionTestUtils.getField(bean, "places");
    var taken = Stream.generate(() -> places.take(tenant.uid())).limit(most).toList();
    try {
      tenant.viewer().get(tenant.path(path)).expect(429);
    } finally {
      taken.forEach(Places.Place::close);
    }
  }

  private JsonNode rulesOfAlert(TestTenant owner, long sid, String signature) {
    return rulesOfAlert(owner, sid, signature, "{}");
  }

  private JsonNode rulesOfAlert(TestTenant owner, long sid, String signature, String pass) {
    ObjectNode event = Events.event(sid).set("pass", Json.parse(pass));
    event.withObject("alert").put("signature", signature);
    new Events(controller, "edge").send(owner.uid(), event);
    String id = owner.viewer().get(owner.path("/alerts")).at("/items/0/id");
    String path = "/alerts/" + id + "/rules";
    JsonNode reply = owner.viewer().get(owner.path(path)).expect(200).json();
    assertThat(controller.operator().get("/operator" + path).json()).isEqualTo(reply);
    return reply.get("items");
  }
}

package pass.controller.whatif;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Places;

/** Whose policies a trace meets, and who may see what. The matching is tested with the agent. */
class TraceTest {
  private static final String CONFIG =
      """
      default: deny
      policies:
        - {name: ssh, priority: 1, match: {destinationPorts: 22}, chain: sfw}
        - {name: web, priority: 2, match: {destinationPorts: 80}, chain: [sfw, ids]}
      """;
  private static final String DENY = "chain: [{function: pfw, action: deny}]";

  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final Api operator = controller.operator();
  private final TestTenant acme = controller.newTenant();
  private final String host = acme.scope().replace("0/24", "2");
  private final String web = flow("192.0.2.7", host, 80);

  TraceTest() {
    acme.admin().put(acme.path("/config"), CONFIG).expect(200);
  }

  @AfterEach
  void leaveTheOperatorAsItWas() {
    operator.delete("/operator/policies/secret");
  }

  @Test
  void aViewerSeesWhichPolicyDecidesAndWhyNoEarlierOne() {
    Reply trace = acme.viewer().get(acme.path(web)).expect(200);

    assertThat(trace.at("/verdict")).isEqualTo("inspect");
    assertThat(trace.at("/crossings/0/scope/prefix")).isEqualTo(acme.scope());
    assertThat(policies(trace)).containsExactly("ssh", "web");
    assertThat(trace.at("/crossings/0/steps/0/mismatches/0/expected")).isEqualTo("22");
    assertThat(trace.at("/crossings/0/decision/chain/1/function")).isEqualTo("ids");
  }

  @Test
  void aDraftIsCheckedAndTracedButNotStored() {
    String draft = "policies: [{name: closed, match: {destinationPorts: 80}, %s}]".formatted(DENY);

    Reply trace = acme.admin().post(acme.path(web), draft).expect(200);
    assertThat(trace.at("/verdict")).isEqualTo("deny");
    assertThat(policies(trace)).containsExactly("closed");
    assertThat(operator.post(acme.path(web), draft).at("/verdict")).isEqualTo("deny");
    assertThat(acme.admin().get(acme.path(web)).at("/verdict")).isEqualTo("inspect");
    Reply refused = acme.admin().post(acme.path(web), draft.replace("match", "mtach")).expect(422);
    assertThat(refused.at("/errors/0/pointer")).isEqualTo("/policies/0/mtach");
  }

  @Test
  void aBlockComesFirstAndThoseThatMissAreLeftOut() {
    for (String address : List.of("192.0.2.7", "192.0.2.8")) {
      acme.admin().post(acme.path("/blocks"), "{address: %s, seconds: 600}".formatted(address));
    }
    Reply trace = acme.viewer().get(acme.path(web)).expect(200);

    assertThat(trace.at("/verdict")).isEqualTo("deny");
    assertThat(policies(trace)).hasSize(2).first().asString().startsWith("#block-from-");
  }

  @Test
  void onlyTheOperatorSeesTheOtherTenantsCrossing() {
    String out = flow(host, "10.99.0.2", 22);
    String tagged = web + "&vlan=99";
    String foreign = flow("192.0.2.7", "10.99.0.2", 22);
    List<String> questions = List.of(out, tagged, foreign, out + "&direction=inbound");
    List<String> alone = answers(questions);

    String other = "{name: other, scope: [10.99.0.0/24, {prefix: %s, vlan: 99}]}";
    operator.post("/tenants", other.formatted(acme.scope())).expect(201);
    try {
      operator.put("/tenants/other/config", "default: deny").expect(200);
      assertThat(answers(questions)).isEqualTo(alone);
      assertThat(alone.get(1)).contains("does not name this segment");
      assertThat(alone.get(2)).contains("outOfScope");

      Reply both = operator.get("/operator" + out).expect(200);
      assertThat(both.json().findValuesAsString("tenant")).containsExactly(acme.name(), "other");
      assertThat(both.json().findValuesAsString("verdict"))
          .containsExactly("deny", "allow", "deny");
      assertThat(operator.get("/operator" + tagged).at("/crossings/0/tenant")).isEqualTo("other");
    } finally {
      operator.delete("/tenants/other");
    }
  }

  @Test
  void aTenantSeesOfTheOperatorsPolicyOnlyTheNameThatAWarningGivesToo() {
    List<String> questions = List.of(web, flow("192.0.2.7", host, 22));
    String untouched = answers(questions).get(1);
    String secret = "{match: {destination: %s, destinationPorts: 80}, ".formatted(host);
    operator.put("/operator/policies/secret", secret + DENY + "}").expect(201);
    List<String> denied = answers(questions);
    operator.put("/operator/policies/secret", secret + "priority: 7, chain: sfw}").expect(200);
    String block =
        operator.post("/operator/blocks", "{address: %s, seconds: 60}".formatted(host)).at("/id");

    assertThat(answers(questions)).isEqualTo(denied).endsWith(untouched);
    assertThat(operator.get(acme.path(web)).at("/crossings/0/decision/policy")).endsWith(block);
    operator.delete("/operator/blocks/" + block).expect(200);
    Reply trace = acme.viewer().get(acme.path(web));
    assertThat(trace.at("/verdict")).isEqualTo("operator");
    assertThat(trace.json().at("/crossings/0/decision").toString())
        .isEqualTo("{\"owner\":\"operator\",\"policy\":\"secret\"}");
    String probe = "{name: probe, match: {destination: %s, destinationPorts: 80}, chain: []}";
    assertThat(acme.admin().post(acme.path("/policies?dryRun"), probe.formatted(host)).text())
        .contains("the operator's \\\"secret\\\"");
  }

  @Test
  void aDeviceHasOnlyTheTenantsThatArePlacedOnIt() {
    operator.post("/devices", "name: traced").expect(201);
    try {
      String there = "/operator" + web + "&device=traced";
      assertThat(operator.get(there).at("/crossings/0/tenant")).isEqualTo(acme.name());
      operator.patch(acme.path(""), "devices: []").expect(200);
      assertThat(operator.get(there).json().findValues("tenant")).isEmpty();
      operator.get(there + "x").expect(404);
      acme.admin().get(acme.path(web + "&device=traced")).expect(403);
    } finally {
      operator.delete("/devices/traced");
    }
  }

  @Test
  void aTenantWithTwoTracesRunningKeepsOnlyItselfOut() {
    TestTenant other = controller.newTenant();
    Places places = controller.bean(TraceRoutes.class).places;
    try (var unused = places.take(acme.uid());
        var unusedToo = places.take(acme.uid())) {
      assertThat(acme.viewer().get(acme.path(web)).expect(429).at("/detail")).contains("2 traces");
      acme.admin().post(acme.path(web), "default: deny").expect(429);
      other.viewer().get(other.path(web)).expect(200);
      operator.get(acme.path(web)).expect(200);
    }
    acme.viewer().get(acme.path(web + "&vlan=5000")).expect(400);
    assertThat(places.total()).isZero();
  }

  @Test
  void of64TracesAtOnceTheLastTwoAreTheOperators() {
    Places places = controller.bean(TraceRoutes.class).places;
    try (var unused = Crowding.of(places, 61)) {
      acme.viewer().get(acme.path(web)).expect(200);
    }
    try (var unused = Crowding.of(places, 62);
        var unusedToo = places.take(0)) {
      acme.viewer().get(acme.path(web)).expect(503);
      operator.get(acme.path(web)).expect(200);
      try (var unusedLast = places.take(0)) {
        operator.get(acme.path(web)).expect(503);
      }
    }
  }

  @Test
  void aBadQuestionIsRefusedByName() {
    assertThat(refusal(web + "&vlan=5000")).startsWith("vlan: expected a vlan");
    assertThat(refusal(web + "&vlna=5")).startsWith("unknown parameter \"vlna\"");
    assertThat(refusal(web.replace("192.0.2.7", "%22%7D%0A--x%C3%A9")))
        .startsWith("source: expected one");
    assertThat(refusal(web + "&direction=" + "x".repeat(200)))
        .startsWith("direction: this is over");
    assertThat(refusal("/trace")).isEqualTo("a flow needs \"protocol\"");
  }

  private String refusal(String question) {
    return acme.viewer().get(acme.path(question)).expect(400).at("/detail");
  }

  private List<String> answers(List<String> questions) {
    return questions.stream()
        .map(each -> acme.admin().get(acme.path(each)).expect(200).text())
        .toList();
  }

  private static List<String> policies(Reply trace) {
    return trace.json().at("/crossings/0/steps").findValuesAsString("policy");
  }

  private static String flow(String source, String destination, int port) {
    return "/trace?protocol=tcp&source=%s&destination=%s&destinationPort=%d"
        .formatted(source, destination, port);
  }
}

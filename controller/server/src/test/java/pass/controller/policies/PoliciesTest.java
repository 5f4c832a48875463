package pass.controller.policies;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.desired.DesiredObject;
import pass.controller.desired.DesiredState;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

@ParameterizedClass
@EnumSource(Vendor.class)
class PoliciesTest {
  private static final String WEB =
      "{name: web, priority: 100, match: {protocol: tcp, destinationPorts: [80, 443]}, chain: [sfw], onFailure: open}";

  private final TestController controller;
  private final DesiredState desired;
  private final TestTenant acme;
  private final Api admin;

  PoliciesTest(Vendor vendor) {
    controller = TestController.shared(vendor);
    desired = controller.bean(DesiredState.class);
    acme = controller.newTenant();
    admin = acme.admin();
  }

  @Test
  void aPolicyReachesTheDesiredStateAsOneSmallObject() {
    admin.put(acme.path("/policies/other"), "{priority: 200, chain: []}").expect(201);
    Reply made = admin.post(acme.path("/policies"), WEB).expect(201);

    assertThat(desired.since(made.revision() - 1).objects())
        .filteredOn(object -> object.tenant() == acme.uid())
        .extracting(DesiredObject::body)
        .singleElement()
        .satisfies(body -> assertThat(body).contains(acme.name(), "\"web\"").hasSizeLessThan(200));
    assertThat(acme.viewer().get(acme.path("/policies/web")).etag()).isEqualTo(made.etag());
    admin.post(acme.path("/policies"), WEB).expect(409);
    admin.delete(acme.path("/policies/web")).expect(200);
    admin.get(acme.path("/policies/web")).expect(404);
  }

  @Test
  void anExpiredPolicyIsCheckedLikeAnyOther() {
    String path = acme.path("/policies/late");
    String chain = "\"chain\": [{\"function\": \"ids\", \"ruleSet\": \"tenant.1\"}]}";

    assertThat(admin.put(path, "{expires: 5, " + chain).expect(422).at("/detail"))
        .contains("there is no rule set");
    assertThat(admin.put(path, "{expires: '5', " + chain).expect(422).at("/errors/0/pointer"))
        .isEqualTo("/expires");
    Reply merged =
        admin
            .with("Content-Type", "application/json")
            .put(path, "{\"<<\": {\"expires\": 5}, " + chain);
    assertThat(merged.expect(422).at("/errors/0/pointer")).isEqualTo("/<<");
    assertThat(admin.put(path, "{expires: 5, chain: []}").expect(201).at("/expires"))
        .isEqualTo("5");
  }

  @Test
  void aReplyCanBeSentBackAndChangesNothing() {
    Reply made = admin.post(acme.path("/policies"), WEB);
    Reply again = admin.put(acme.path("/policies/web"), made.text()).expect(200);

    assertThat(again.revision()).isEqualTo(made.revision());
    assertThat(again.etag()).isEqualTo(made.etag());
  }

  @Test
  void aStaleWriteChangesNothing() {
    String first = admin.post(acme.path("/policies"), WEB).etag();
    Reply second =
        admin.with("If-Match", first).patch(acme.path("/policies/web"), "priority: 5").expect(200);

    admin.with("If-Match", first).put(acme.path("/policies/web"), "chain: []").expect(412);
    admin.with("If-Match", first).delete(acme.path("/policies/web")).expect(412);
    admin.with("If-None-Match", "*").put(acme.path("/policies/web"), "chain: []").expect(412);
    assertThat(admin.get(acme.path("/policies/web")).etag()).isEqualTo(second.etag());
    assertThat(second.at("/onFailure")).isEqualTo("open");
  }

  @Test
  void optionsThatAPutLeavesOutSurviveOrAreNamed() {
    admin.put(acme.path("/config"), "{default: deny, policies: [%s]}".formatted(WEB)).expect(200);

    Reply policy = admin.put(acme.path("/policies/web"), "chain: []").expect(200);
    assertThat(policy.json().findValuesAsString("pointer"))
        .contains("/onFailure", "/match", "/priority");
    Reply config = admin.put(acme.path("/config"), "policies: []").expect(200);
    assertThat(config.at("/default")).isEqualTo("deny");
    assertThat(config.at("/warnings/0/pointer")).isEqualTo("/default");
    assertThat(admin.put(acme.path("/config"), "default: null").json().has("default")).isFalse();
  }

  @Test
  void anErrorNamesTheFieldAndADryRunAgrees() {
    String[][] cases = {
      {
        "/policies/p",
        "{chain: [], match: {destinationPorts: [80, 99999]}}",
        "/match/destinationPorts/1"
      },
      {
        "/policies/p",
        "{chain: [], description: \"a\\u2028b\\U0001F600\", onFailur: open}",
        "/onFailur"
      },
      {"/policies/p", "{name: q, chain: []}", "/name"},
      {"/policies/p", "chain: [sfw, {function: ids, ruleSet: nothing}]", "/chain/1/ruleSet"},
      {"/policies/p", "chain: [{function: ids, ruleSet: tenant.1}]", "/chain/0/ruleSet"},
      {"/policies/%23block", "chain: []", "/name"},
      {
        "/config",
        "policies: [{name: z, chain: []}, {name: a, chain: [{function: pfw}]}]",
        "/policies/1/chain/0"
      },
      {"/config", "policies: [{name: z, chain: []}, {name: z, chain: []}]", "/policies/1/name"},
      {"/config", "scope: 0.0.0.0/0", "/scope"},
      {"/config", "audit: true", "/audit"},
      {"/config", "default: perhaps", "/default"},
      {"/variables", "HTTP_PORTS: x y", "/HTTP_PORTS"},
      {"/overrides/7", "action: explode", "/action"},
    };
    String before = admin.get(acme.path("/config")).etag();
    for (String[] each : cases) {
      Reply real = admin.put(acme.path(each[0]), each[1]).expect(422);
      assertThat(real.at("/errors/0/pointer")).as(real.text()).isEqualTo(each[2]);
      assertThat(real.headers().firstValue("Content-Type")).contains("application/problem+json");
      assertThat(admin.put(acme.path(each[0] + "?dryRun"), each[1]).text()).isEqualTo(real.text());
    }
    assertThat(admin.get(acme.path("/config")).etag()).isEqualTo(before);
  }

  @Test
  void anUnknownCategoryIsRefused() {
    String rule = "alert tcp any any -> any any (msg:\"WEB a marker\"; content:\"marker\"; sid:1;)";
    controller.operator().put("/rule-sets/" + acme.name() + "/content", rule);
    String category =
        admin.get("/rule-sets/" + acme.name() + "/categories").json().findValue("name").asString();
    String policy = "chain: [{function: ids, ruleSet: %s, categories: [%s, %s]}]";

    Reply refused =
        admin
            .put(acme.path("/policies/p"), policy.formatted(acme.name(), category, "wbe"))
            .expect(422);
    assertThat(refused.at("/errors/0/pointer")).isEqualTo("/chain/0/categories/1");
    admin
        .put(acme.path("/policies/p"), policy.formatted(acme.name(), category, category))
        .expect(201);
    assertThat(controller.bean(Configs.class).usersOf(acme.name())).containsExactly(acme.name());
    admin.delete(acme.path("/policies/p"));
    controller.operator().delete("/rule-sets/" + acme.name()).expect(200);
  }

  @Test
  void aDryRunWarnsOfShadowsAndStoresNothing() {
    admin.post(acme.path("/policies"), WEB);
    String wide = "{name: all, priority: 1, chain: []}";

    Reply dry = admin.post(acme.path("/policies?dryRun"), wide).expect(201);
    assertThat(dry.at("/warnings/0/detail"))
        .endsWith("\"web\" never applies: it is shadowed by \"all\"");
    admin.post(acme.path("/policies?dryrun"), wide).expect(400);
    admin.get(acme.path("/policies/all")).expect(404);
    assertThat(admin.post(acme.path("/policies"), wide).json().get("warnings"))
        .isEqualTo(dry.json().get("warnings"));
  }

  @Test
  void aListNeverChangesItsMeaningByBeingSorted() {
    String list =
        "policies: [{name: z, match: {destinationPorts: 22}, chain: []}, {name: a, match: {destinationPorts: %s}, chain: [sfw]}]";

    assertThat(
            admin
                .put(acme.path("/config"), list.formatted("1-100"))
                .expect(422)
                .at("/errors/0/pointer"))
        .isEqualTo("/policies/0");
    admin.put(acme.path("/config"), list.formatted("80")).expect(200);
  }

  @Test
  void aListComesInPages() {
    admin.put(
        acme.path("/config"),
        "policies: [{name: a, chain: []}, {name: b, chain: []}, {name: c, chain: []}]");

    Reply first = admin.get(acme.path("/policies?limit=2"));
    Reply last = admin.get(acme.path("/policies?limit=2&after=" + first.at("/next")));
    assertThat(first.json().findValuesAsString("name")).containsExactly("a", "b");
    assertThat(last.json().findValuesAsString("name")).containsExactly("c");
    assertThat(last.json().get("next").isNull()).isTrue();
    admin.get(acme.path("/policies?limit=0")).expect(400);
    assertThat(admin.get(acme.path("/policies?=2")).expect(400).at("/detail")).contains("[=2]");
  }

  @Test
  void variablesAndOverridesTravelInTheTenantsObject() {
    admin.put(acme.path("/variables"), "{A: 10.0.0.3, B: [10.0.0.1, 10.0.0.2]}").expect(200);
    admin.patch(acme.path("/variables"), "{A: null}").expect(200);
    admin.put(acme.path("/overrides/7"), "action: drop").expect(201);
    admin.put(acme.path("/overrides/8"), "disabled: true").expect(201);
    long revision = admin.delete(acme.path("/overrides/7")).expect(200).revision();

    JsonNode tenant = Json.parse(desired.since(revision - 1).objects().get(0).body());
    assertThat(tenant.get("variables").propertyNames()).containsExactly("B");
    assertThat(tenant.get("overrides").toString()).isEqualTo("[{\"sid\":8,\"disabled\":true}]");
    assertThat(tenant.get("uid").asLong()).isEqualTo(acme.uid());
  }

  @Test
  void theOperatorCannotRemoveAVariableThatATenantsRulesUse() {
    String name = "T" + acme.uid() + "_PORTS";
    controller.operator().patch("/operator/variables", name + ": 80").expect(200);
    admin
        .put(
            acme.path("/rules"),
            "alert tcp any any -> any $%s (content:\"marker\"; sid:1;)".formatted(name))
        .expect(200);

    assertThat(
            controller.operator().patch("/operator/variables", name + ": null").expect(422).text())
        .contains(acme.name());
    admin.delete(acme.path("/rules")).expect(200);
    controller.operator().patch("/operator/variables", name + ": null").expect(200);
  }

  @Test
  void aRollbackIsANewRevisionAndIsAudited() {
    long good = admin.post(acme.path("/policies"), WEB).revision();
    long bad = admin.put(acme.path("/config"), "{policies: [], default: deny}").revision();

    Reply diff = admin.get(acme.path("/revisions/" + bad + "/diff")).expect(200);
    assertThat(diff.json().findValuesAsString("path")).containsExactly("default", "policies/web");
    long back = admin.post(acme.path("/rollback"), "revision: " + good).expect(200).revision();
    assertThat(back).isGreaterThan(bad);
    assertThat(
            admin.get(acme.path("/revisions/" + back + "/diff?from=" + good)).json().get("changes"))
        .isEmpty();
    Reply audit = admin.get(acme.path("/audit?limit=3"));
    assertThat(audit.json().findValuesAsString("action"))
        .containsExactly("config.rollback", "config.put", "policy.create");
    assertThat(audit.at("/items/0/revision")).isEqualTo(Long.toString(back));
  }

  @Test
  void theHistoryIsBounded() {
    long first = admin.post(acme.path("/policies"), WEB).revision();
    for (int i = 0; i < Revisions.KEPT; i++) {
      admin.patch(acme.path("/policies/web"), "priority: " + i).expect(200);
    }

    assertThat(admin.get(acme.path("/revisions?limit=1000")).json().get("items"))
        .hasSize(Revisions.KEPT);
    admin.post(acme.path("/rollback"), "revision: " + first).expect(404);
  }

  @Test
  void badBodiesAreRefusedWithTheirCause() {
    String path = acme.path("/config");
    Api json = admin.with("Content-Type", "application/json");

    assertThat(
            json.put(path, "{\"default\": \"deny\",\n\"default\": \"allow\"}")
                .expect(400)
                .at("/detail"))
        .contains("line 2", "default");
    assertThat(admin.put(path, "default: deny\ndefault: allow").expect(400).at("/detail"))
        .contains("line 2", "twice");
    json.put(path, "[".repeat(5000)).expect(400);
    json.put(path, "[]").expect(422);
    json.put(path, "").expect(400);
    json.put(path, "{\"default\": \"\\u0000\"}").expect(422);
    admin.put(path, "#".repeat((2 << 20) + 1)).expect(413);
    admin
        .with("Content-Type", "application/x-www-form-urlencoded")
        .post(acme.path("/policies"), WEB)
        .expect(201);
  }
}

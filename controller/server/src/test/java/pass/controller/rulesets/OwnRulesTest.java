package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static pass.controller.rulesets.Archives.rule;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.desired.ObjectType;
import pass.controller.store.Transactions;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.Scratch;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@ParameterizedClass
@EnumSource
class OwnRulesTest extends RuleFixture {
  private static final String TO_DATABASES = rule(2).replace("-> any", "-> $DB_NET");

  private final Api admin = tenant.admin();
  private final String rules = tenant.path("/rules");
  private final String set = "tenant." + tenant.uid();

  OwnRulesTest(Vendor vendor) {
    super(vendor);
  }

  private Reply rollBack(long revision) {
    return admin.post(tenant.path("/rollback"), "{revision: " + revision + "}").expect(200);
  }

  @Test
  void ownRulesReachDevicesWithTheirTenantAndGoWithIt() {
    Reply put = admin.put(rules, rule(1)).expect(200);

    assertThat(object(ObjectType.RULE_SET, set).orElseThrow().revision()).isEqualTo(put.revision());
    assertThat(object(ObjectType.TENANT, tenant.name()).orElseThrow().revision())
        .isEqualTo(put.revision());
    assertThat(body(ObjectType.TENANT, tenant.name()).get("rules").asString()).isEqualTo(set);
    assertThat(tenant.viewer().get(rules).text()).isEqualTo(rule(1));
    assertThat(admin.get(rules).etag()).isEqualTo(put.etag());
    assertThat(admin.with("If-Match", put.etag()).put(rules, rule(1)).expect(200).revision())
        .isEqualTo(put.revision());
    admin.with("If-Match", "\"stale\"").put(rules, rule(2)).expect(412);

    operator.delete(tenant.path("")).expect(200);
    assertThat(object(ObjectType.RULE_SET, set)).isEmpty();
  }

  @Test
  void anotherTenantCanNeitherReadNorUseThem() {
    admin.put(rules, rule(1)).expect(200);
    var other = controller.newTenant();

    other.admin().get(rules).expect(404);
    other.admin().get("/rule-sets/" + set + "/rules").expect(404);
    assertThat(other.admin().get("/rule-sets?limit=1000").text()).doesNotContain(set);
    other
        .admin()
        .put(other.path("/policies/p"), "{chain: [{function: ids, ruleSet: " + set + "}]}")
        .expect(422);
  }

  @Test
  void aVariableMustExistBeforeItsRuleAndStayAsLong() {
    for (String query : List.of("?dryRun", "")) {
      assertThat(
              admin.put(rules + query, rule(1) + TO_DATABASES).expect(422).at("/errors/0/detail"))
          .startsWith("local.rules:2:")
          .contains("$DB_NET");
    }
    admin.put(tenant.path("/variables"), "{DB_NET: [$HOME_NET]}").expect(200);
    admin.put(rules + "?dryRun", rule(1) + TO_DATABASES).expect(200);
    admin.get(rules).expect(404);
    admin.put(rules, rule(1) + TO_DATABASES).expect(200);

    assertThat(admin.put(tenant.path("/variables"), "{}").expect(422).at("/detail"))
        .contains("$DB_NET");
  }

  @Test
  void theyMeetTheOperatorsVariablesAndTheTenantsScope() {
    String variable = "T" + tenant.uid() + "_PORTS";
    operator.patch("/operator/variables", "{" + variable + ": [8080]}").expect(200);
    admin
        .put(
            rules,
            rule(1).replace("any any -> any any", "$EXTERNAL_NET any -> $HOME_NET $" + variable))
        .expect(200);
    admin
        .put(rules, rule(1).replace("-> any", "-> [$HOME_NET,!" + tenant.scope() + "]"))
        .expect(422);

    operator.patch("/operator/variables", "{" + variable + ": null}").expect(422);
    admin.delete(rules).expect(200);
    assertThat(body(ObjectType.TENANT, tenant.name()).has("rules")).isFalse();
    operator.patch("/operator/variables", "{" + variable + ": null}").expect(200);
  }

  @Test
  void duplicateSidsMergeGiveWayOrConflict() {
    String newer = rule(2).replace("sid:", "rev:2; sid:");
    Reply merged = admin.put(rules, rule(1) + rule(1) + rule(2) + newer).expect(200);
    assertThat(merged.at("/loaded")).isEqualTo("2");
    assertThat(merged.at("/warnings/0/detail"))
        .contains("local.rules:3:", "gives way to rev 2 at local.rules:4");

    Reply conflict = admin.put(rules, rule(1) + rule(1).replace("marker", "other")).expect(422);
    assertThat(conflict.at("/errors/0/detail"))
        .startsWith("local.rules:2:")
        .contains("at local.rules:1");
  }

  @Test
  void oneBadRuleStopsAStrictUploadButNotALenientOne() {
    String before = admin.put(rules, rule(1)).at("/digest");
    String many = IntStream.rangeClosed(1, 999).mapToObj(Archives::rule).collect(joining()) + BAD;

    assertThat(admin.put(rules, many).expect(422).at("/detail"))
        .contains("999 rules loaded, 1 rejected");
    assertThat(publishedDigest(set)).isEqualTo(before);

    assertThat(admin.put(rules + "?mode=lenient", many).expect(200).at("/loaded")).isEqualTo("999");
    assertThat(each(admin.get(rules + "/results?status=rejected"), "line")).containsExactly("1000");
    admin.put(tenant.path("/variables"), "{DB_NET: [$HOME_NET]}").expect(200);
    assertThat(admin.put(rules + "?mode=lenient", many + rule(1000)).expect(422).at("/detail"))
        .contains("quota is 1000");
  }

  @Test
  void aRollbackRestoresRulesAndTheirVariablesTogether() {
    long none = admin.put(tenant.path("/variables"), "{MAIL_PORTS: [25]}").revision();
    long plain = admin.put(rules, rule(1)).revision();
    admin.put(tenant.path("/variables"), "{DB_NET: [$HOME_NET]}").expect(200);
    long bound = admin.put(rules, TO_DATABASES).expect(200).revision();

    rollBack(plain);
    assertThat(admin.get(rules).text()).isEqualTo(rule(1));
    rollBack(none);
    admin.get(rules).expect(404);
    assertThat(body(ObjectType.TENANT, tenant.name()).has("rules")).isFalse();

    controller.bean(Collector.class).collect(Instant.now().plus(Duration.ofDays(1)));
    long restored = rollBack(bound).revision();
    assertThat(admin.get(rules).text()).isEqualTo(TO_DATABASES);
    assertThat(object(ObjectType.RULE_SET, set).orElseThrow().revision()).isEqualTo(restored);
  }

  @Test
  void textThatNoRollbackCanReachGoesAtOnce() {
    List<String> digests =
        IntStream.range(0, 2)
            .mapToObj(n -> new RuleFile(set + ".rules", new byte[n]))
            .map(file -> StoredText.of(controller, List.of(file)))
            .toList();
    OwnRuleHistory history = controller.bean(OwnRuleHistory.class);
    Runnable changes =
        () -> {
          history.add(tenant.uid(), 1, null);
          history.add(tenant.uid(), 2, digests.get(0));
          IntStream.range(3, 110).forEach(n -> history.add(tenant.uid(), n, digests.get(1)));
        };

    controller.bean(Transactions.class).run(changes);

    assertThat(controller.bean(RuleTexts.class).files(digests.get(0))).isEmpty();
    assertThat(controller.bean(RuleTexts.class).files(digests.get(1))).isPresent();
  }

  @Test
  void neitherRulesNorVariablesMakeTheEngineReadAFile() throws IOException {
    Path file =
        Files.writeString(Scratch.directory().resolve("private.rules"), "PRIVATE\n" + rule(7));
    String text =
        rule(1)
            + "include "
            + file
            + "\n"
            + List.of(
                    "ip.src; dataset:isset,s,type string,state ", "filemd5:", "filesha256:", "lua:")
                .stream()
                .map(option -> rule(option.length()).replace("sid:", option + file + "; sid:"))
                .collect(joining());

    // The hash lists load only because their file, which holds no hashes, is not read.
    Reply reply = admin.put(rules + "?mode=lenient", text).expect(200);
    assertThat(List.of(reply.at("/loaded"), reply.at("/rejected"))).containsExactly("3", "3");
    assertThat(reply.text()).doesNotContain("PRIVATE", controller.flags().data.toString());

    Content content = Unpacker.OWN.unpack(Archives.tarGz("a.rules", rule(1)));
    for (String setting : List.of("include", "threshold-file", "classification-file")) {
      Throwable refusal =
          catchThrowable(
              () ->
                  controller
                      .bean(RuleChecker.class)
                      .checkOwn(content, Map.of(setting, file.toString())));
      assertThat(refusal)
          .hasMessageContaining("vars.address-groups." + setting)
          .hasMessageNotContaining("PRIVATE");
    }
  }

  @Test
  void aDiffShowsTheLinesThatCameAndWent() {
    long first = admin.put(rules, rule(1) + rule(2)).revision();
    long second = admin.send("PUT", rules, (rule(2) + rule(3)).getBytes(UTF_16)).revision();
    long unrelated = admin.put(tenant.path("/variables"), "{MAIL_PORTS: [25]}").revision();
    long removed = admin.delete(rules).revision();

    assertThat(changes(first)).containsExactly(difference(null, List.of(1, 2)));
    assertThat(changes(second)).containsExactly(difference(List.of(1), List.of(3)));
    assertThat(changes(unrelated).findValuesAsString("path"))
        .containsExactly("variables/MAIL_PORTS");
    assertThat(changes(removed)).containsExactly(difference(List.of(2, 3), null));
  }

  private JsonNode changes(long revision) {
    return admin.get(tenant.path("/revisions/" + revision + "/diff")).json().get("changes");
  }

  private static JsonNode difference(List<Integer> before, List<Integer> after) {
    ObjectNode difference = Json.object().put("path", "rules");
    if (before != null) {
      difference.set("before", Json.tree(before.stream().map(n -> rule(n).strip()).toList()));
    }
    if (after != null) {
      difference.set("after", Json.tree(after.stream().map(n -> rule(n).strip()).toList()));
    }
    return difference;
  }
}

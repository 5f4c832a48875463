package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pass.controller.rulesets.Archives.gzip;
import static pass.controller.rulesets.Archives.rule;
import static pass.controller.rulesets.Archives.tarGz;

import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.desired.ObjectType;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.Vendor;

@ParameterizedClass
@EnumSource
class SharedSetsTest extends RuleFixture {
  private static final byte[] FEED =
      tarGz(
          "rules/emerging-web.rules",
          rule(1) + rule(2),
          "rules/dns.rules",
          rule(3) + BAD,
          "rules/LICENSE",
          "text");

  SharedSetsTest(Vendor vendor) {
    super(vendor);
  }

  @Test
  void anArchiveBecomesASetThatTenantsCanReadAndDevicesFetch() {
    Reply reply = upload("", FEED).expect(201);

    assertThat(reply.at("/warnings/0/detail")).isEqualTo("3 rules loaded, 1 rejected");
    assertThat(reply.at("/warnings/1/detail")).startsWith("dns.rules:2:").contains("lua");
    assertThat(reply.etag()).isEqualTo(operator.get(path).etag());
    assertThat(controller.bean(RuleTexts.class).files(publishedDigest(name)).orElseThrow())
        .map(RuleFile::name)
        .containsExactly("dns.rules", "emerging-web.rules");

    var viewer = tenant.viewer();
    assertThat(each(viewer.get("/rule-sets?limit=1000"), "name")).contains(name);
    assertThat(viewer.get(path + "/categories").json().get("items").toString())
        .isEqualTo("[{\"name\":\"dns\",\"rules\":1},{\"name\":\"web\",\"rules\":2}]");
    assertThat(each(viewer.get(path + "/rules?status=rejected"), "sid")).containsExactly("9000");
    assertThat(each(viewer.get(path + "/rules?text=RULE%202"), "sid")).containsExactly("2");
    Reply first = viewer.get(path + "/rules?category=web&limit=1");
    assertThat(each(first, "msg")).containsExactly("rule 1");
    assertThat(each(viewer.get(path + "/rules?category=web&after=" + first.at("/next")), "sid"))
        .containsExactly("2");
    tenant.admin().put(path + "/content", rule(1)).expect(403);
  }

  @Test
  void aStoredModeOutlastsUploadsAndThatOfAnUploadIsOnlyItsOwn() {
    assertThat(upload("?mode=strict", rule(1).getBytes(UTF_8)).expect(201).at("/warnings/0/detail"))
        .isEqualTo("strict was only for this upload: the set's own mode is lenient");
    operator.put(path, "mode: strict").expect(200);

    assertThat(upload("", rule(2).getBytes(UTF_8)).expect(200).at("/mode")).isEqualTo("strict");
    upload("", FEED).expect(422);
    upload("?mode=lenient", FEED).expect(200);
    assertThat(operator.get(path).at("/mode")).isEqualTo("strict");
    upload("", FEED).expect(422);
  }

  @Test
  void whatIsRefusedOrOnlyTriedChangesNothing() {
    Reply good = upload("", gzip(rule(1).getBytes(UTF_16))).expect(201);

    assertThat(upload("?mode=strict", FEED).expect(422).at("/errors/0/detail")).contains("lua");
    assertThat(upload("", BAD.getBytes(UTF_8)).expect(422).at("/detail")).contains("none of");
    assertThat(upload("", "# nothing".getBytes(UTF_8)).expect(422).at("/detail"))
        .contains("no rule");
    assertThat(upload("", new byte[] {0, 0, 0, 1}).expect(422).at("/detail"))
        .startsWith("local.rules")
        .contains("not a text");
    assertThat(upload("?dryRun", FEED).expect(200).at("/loaded")).isEqualTo("3");
    upload("", gzip(new byte[9 << 20])).expect(413);
    operator.with("If-Match", "\"stale\"").put(path + "/content", rule(2)).expect(412);
    operator.put("/rule-sets/tenant." + tenant.uid() + "/content", rule(2)).expect(422);

    assertThat(operator.get(path).etag()).isEqualTo(good.etag());
    assertThat(desired.revision()).isEqualTo(good.revision());
  }

  @Test
  void theSameContentMakesNoRevision() {
    long revision = upload("", rule(1).getBytes(UTF_8)).expect(201).revision();
    assertThat(upload("", gzip(rule(1).getBytes(UTF_8))).expect(200).revision())
        .isEqualTo(revision);
  }

  @Test
  void whatPoliciesNameCannotGoAwayUnlessForced() {
    upload("", FEED).expect(201);
    inspectWith("[mail]").expect(422);
    inspectWith("[WEB]").expect(201);
    byte[] withoutWeb = tarGz("dns.rules", rule(3));

    assertThat(operator.delete(path).expect(409).at("/detail")).contains(tenant.name());
    assertThat(upload("", withoutWeb).expect(409).at("/detail"))
        .contains("web (policy web of " + tenant.name());
    upload("", tarGz("web.rules", rule(1), "mail.rules", rule(4))).expect(200);
    assertThat(upload("?force", withoutWeb).expect(200).at("/warnings/0/detail"))
        .contains("refuse");

    tenant.admin().delete(tenant.path("/policies/web")).expect(200);
    operator.delete(path).expect(200);
    assertThat(object(ObjectType.RULE_SET, name)).isEmpty();
  }

  @Test
  void aDisabledPolicyHoldsNothingBackHoweverItIsSpelled() {
    upload("", FEED).expect(201);
    for (String no : List.of("false", "False", "no", "OFF")) {
      String policy = "{enabled: %s, chain: [{function: ids, ruleSet: %s, categories: web}]}";
      tenant.admin().put(tenant.path("/policies/" + no), policy.formatted(no, name)).expect(201);
    }

    upload("", tarGz("dns.rules", rule(3))).expect(200);
  }

  @Test
  void contentIsCollectedOnlyWhenNothingHasHeldItForTheGracePeriod() {
    RuleTexts texts = controller.bean(RuleTexts.class);
    Collector collector = controller.bean(Collector.class);
    String old = upload("", rule(771).getBytes(UTF_8)).at("/digest");
    String twin = upload("", rule(772).getBytes(UTF_8)).at("/digest");
    assertThat(operator.put(path + "-twin/content", rule(772)).at("/digest")).isEqualTo(twin);
    operator.delete(path).expect(200);

    collector.collect(Instant.now());
    assertThat(texts.files(old)).isPresent();

    collector.collect(Instant.now().plus(RuleTexts.GRACE.multipliedBy(2)));
    assertThat(texts.files(old)).isEmpty();
    assertThat(texts.files(twin)).isPresent();
  }

  @Test
  void theOperatorDownloadsWhatUploadsToTheSameDigest() throws Exception {
    operator.put(path, "{mode: lenient}").expect(201);
    operator.get(path + "/content").expect(404);
    upload("", FEED).expect(201);

    var request = operator.request(path + "/content").build();
    byte[] archive = Api.HTTP.send(request, HttpResponse.BodyHandlers.ofByteArray()).body();

    assertThat(Unpacker.SHARED.unpack(archive).digest()).isEqualTo(publishedDigest(name));
    tenant.admin().get(path + "/content").expect(403);
  }
}

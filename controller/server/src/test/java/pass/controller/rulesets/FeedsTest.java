package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static pass.controller.rulesets.Archives.rule;
import static pass.controller.rulesets.Archives.tarGz;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.desired.ObjectType;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.Vendor;

@ParameterizedClass
@EnumSource
@ExtendWith(OutputCaptureExtension.class)
class FeedsTest extends RuleFixture {
  private final FeedServer feed = new FeedServer();
  private String digest;

  FeedsTest(Vendor vendor) throws IOException {
    super(vendor);
  }

  @BeforeEach
  void subscribe() {
    feed.serve(tarGz("web.rules", rule(1), "dns.rules", rule(2)));
    operator.put(path, "{feed: {url: '%s', minutes: 600}}".formatted(feed.url())).expect(201);
    awaitDownload();
    digest = publishedDigest(name);
  }

  @AfterEach
  void unsubscribe() {
    operator.put(path, "{}").expect(200);
    feed.close();
  }

  /** As the schedule does, from several threads, which stand for replicas. */
  private void awaitDownload() {
    IntStream.range(0, 4).parallel().forEach(n -> controller.bean(Feeds.class).refreshDue());
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> controller.bean(FeedTable.class).find(name).orElseThrow().claim() == null);
  }

  private Reply whenDue() {
    controller
        .bean(JdbcClient.class)
        .sql("UPDATE rule_feeds SET due = 0 WHERE name = ?")
        .param(name)
        .update();
    awaitDownload();
    return operator.get(path);
  }

  @Test
  void aFeedIsAskedOnceWhenDueAndOnlyAChangeMakesARevision() {
    long revision = desired.revision();
    assertThat(whenDue().json().get("feed").has("error")).isFalse();
    assertThat(feed.requests)
        .hasSize(2)
        .last()
        .matches(headers -> headers.containsKey("If-None-Match"));

    feed.serve(tarGz("moved/dns.rules", rule(2), "moved/web.rules", rule(1)));
    assertThat(operator.post(path + "/refresh", "").expect(200).revision()).isEqualTo(revision);

    feed.serve(tarGz("web.rules", rule(1) + rule(5), "dns.rules", rule(2)));
    assertThat(operator.post(path + "/refresh?dryRun", "").expect(200).at("/loaded"))
        .isEqualTo("3");
    assertThat(publishedDigest(name)).isEqualTo(digest);
    assertThat(whenDue().at("/digest")).isEqualTo(publishedDigest(name)).isNotEqualTo(digest);
    operator.put(path + "/content", rule(1)).expect(409);
  }

  @Test
  void aBadDownloadKeepsTheContentAndSaysWhyWithoutTheSecret(CapturedOutput log) {
    feed.fail(503);
    assertThat(whenDue().at("/feed/error")).contains("status 503");
    operator.post(path + "/refresh", "").expect(502);
    feed.serve(new byte[0]);
    assertThat(whenDue().at("/feed/error")).contains("no rule");
    feed.serve("SECRET is not a valid key".getBytes(UTF_8));
    assertThat(whenDue().at("/feed/error")).contains("none of the 1 rules loads");
    assertThat(publishedDigest(name)).isEqualTo(digest);

    Api viewer = controller.api(controller.newToken(Space.OPERATOR, Role.VIEWER));
    assertThat(operator.get(path).at("/feed/url")).isEqualTo(feed.url());
    assertThat(viewer.get(path).at("/feed/url")).isEqualTo(feed.plainUrl());
    for (String route : List.of(path, "/rule-sets", "/operator/audit", "//actuator/prometheus")) {
      assertThat(viewer.get(route).expect(200).text()).doesNotContain("SECRET");
      assertThat(tenant.admin().get(route).text()).doesNotContain("SECRET");
    }
    assertThat(log.getAll()).contains("status 503").doesNotContain("SECRET");
    tenant.admin().put(path, "{feed: {url: '%s'}}".formatted(feed.url())).expect(403);

    feed.serve(tarGz("web.rules", rule(1), "dns.rules", rule(2)));
    assertThat(whenDue().json().get("feed").has("error")).isFalse();
  }

  @Test
  void anUpdateThatWouldBreakAPolicyIsHeldBackUntilForced() {
    inspectWith("dns").expect(201);
    feed.serve(tarGz("web.rules", rule(1)));

    assertThat(whenDue().at("/feed/error")).contains("held back", "dns", tenant.name());
    assertThat(publishedDigest(name)).isEqualTo(digest);
    assertThat(controller.newTenant().admin().get(path).expect(200).text())
        .doesNotContain(tenant.name());

    operator.post(path + "/refresh?force", "").expect(200);
    assertThat(publishedDigest(name)).isNotEqualTo(digest);
  }

  @Test
  void overridesOutliveAnUpdateEvenOneThatDropsTheirRule() {
    tenant.admin().put(tenant.path("/overrides/1"), "{action: drop}").expect(201);
    tenant.admin().put(tenant.path("/overrides/2"), "{disabled: true}").expect(201);
    var before = body(ObjectType.TENANT, tenant.name());

    feed.serve(tarGz("web.rules", rule(1).replace("sid:", "rev:2; sid:"), "dns.rules", rule(3)));
    assertThat(whenDue().at("/digest")).isNotEqualTo(digest);

    assertThat(each(tenant.viewer().get(tenant.path("/overrides")), "sid"))
        .containsExactly("1", "2");
    assertThat(body(ObjectType.TENANT, tenant.name())).isEqualTo(before);
  }
}

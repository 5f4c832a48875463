package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static pass.controller.alerts.Events.event;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import tools.jackson.databind.node.ObjectNode;

@ParameterizedClass
@EnumSource
class SearchTest {
  private final TestController controller;
  private final Events edge;
  private TestTenant tenant;

  SearchTest(Vendor vendor) {
    controller = TestController.shared(vendor);
    edge = new Events(controller, "edge");
  }

  @BeforeEach
  void makeTenant() {
    tenant = controller.newTenant();
  }

  private Reply get(String rest) {
    return tenant.viewer().get(tenant.path("/alerts" + rest));
  }

  private List<Long> found(String query) {
    return Events.sids(get("?" + query).expect(200).json().get("items"));
  }

  @Test
  void eachFilterFindsItsAlerts() {
    ObjectNode grave = event(2).put("timestamp", "2024-05-01T15:00:00.000000+0200");
    grave.put("src_ip", "10.1.0.200").put("dest_port", 443).putObject("pass").put("policy", "tls");
    grave
        .withObject("alert")
        .put("severity", 1)
        .put("action", "blocked")
        .put("signature", "100% \"Bad\"");
    ObjectNode late = event(3).put("timestamp", "2024-05-01T11:00:00.000000+0000");
    late.put("src_ip", "2001:0db8:0000:0000:0000:0000:0000:0001").put("dest_ip", "2001:db9::2");
    edge.send(tenant.uid(), event(1), grave);
    new Events(controller, "branch").send(tenant.uid(), late);

    assertThat(found("")).containsExactly(2L, 1L, 3L);
    assertThat(found("since=2024-05-01T12:00:00Z")).containsExactly(2L, 1L);
    assertThat(found("until=2024-05-01T14:00:00+02:00")).containsExactly(3L);
    assertThat(found("since=15m")).isEmpty();
    assertThat(found("sid=1,3")).containsExactly(1L, 3L);
    assertThat(found("severity=2")).containsExactly(2L);
    assertThat(found("action=blocked&type=alert")).containsExactly(2L);
    assertThat(found("source=10.1.0.129/25")).containsExactly(2L);
    assertThat(found("address=10.1.0.0/24")).containsExactly(2L, 1L);
    assertThat(found("address=::/0")).containsExactly(3L);
    assertThat(found("source=2001:db8::1")).containsExactly(3L);
    assertThat(found("destination=2001:db8::/32")).isEmpty();
    assertThat(found("port=443")).containsExactly(2L);
    assertThat(found("sourcePort=40000&destinationPort=80")).containsExactly(1L, 3L);
    assertThat(found("policy=tls")).containsExactly(2L);
    assertThat(found("device=branch")).containsExactly(3L);
    assertThat(found("text=%25%20%22bad")).containsExactly(2L);
    assertThat(found("text=shop_example")).isEmpty();
    assertThat(found("policy=x'%20OR%20'1'='1")).isEmpty();
  }

  @Test
  void theHistogramCountsInStepsWhatTheFiltersLeave() {
    ObjectNode blocked = event(2).put("timestamp", "2024-05-01T12:59:59.999999+0000");
    blocked.withObject("alert").put("action", "blocked");
    edge.send(tenant.uid(), event(1), blocked, event(3).put("timestamp", "1969-12-31T23:30:00Z"));
    edge.send(controller.newTenant().uid(), event(1));

    assertThat(get("/histogram").expect(200).json())
        .isEqualTo(
            Json.parse(
                """
                {"step": 3600, "steps": [
                  {"time": "1969-12-31T23:00:00Z", "allowed": 1, "blocked": 0},
                  {"time": "2024-05-01T12:00:00Z", "allowed": 1, "blocked": 1}]}"""));
    assertThat(get("/histogram?step=60&sid=2").json().findValuesAsString("time"))
        .containsExactly("2024-05-01T12:59:00Z");
  }

  @Test
  void aHistogramHasSoManyStepsAtMost() {
    List<Alert> alerts = Events.batch(tenant.uid(), 1, Histogram.MOST_STEPS + 1);
    for (Alert alert : alerts) {
      ((ObjectNode) alert.event())
          .put("timestamp", Instant.ofEpochSecond(alert.number()).toString());
    }
    controller.bean(AlertStore.class).add("edge", edge.spool, alerts).join();

    assertThat(get("/histogram?step=1").expect(400).at("/detail")).contains("longer step");
    assertThat(get("/histogram?step=2").expect(200).json().get("steps")).hasSize(1001);
    get("/histogram?step=0").expect(400);
    get("/histogram?limit=5").expect(400);
  }

  @Test
  void oneAlertIsShownToItsTenantAndTheOperatorAlone() {
    edge.send(tenant.uid(), event(1));
    var listed = get("").json().at("/items/0");
    String path = "/alerts/" + listed.get("id");
    TestTenant other = controller.newTenant();

    assertThat(tenant.viewer().get(tenant.path(path)).expect(200).json()).isEqualTo(listed);
    assertThat(controller.operator().get("/operator" + path).expect(200).json()).isEqualTo(listed);
    other.admin().get(other.path(path)).expect(404);
    get("/nonsense").expect(400);
  }

  @Test
  void aFilterThatMakesNoSenseIsNamed() {
    for (String query :
        List.of(
            "since=x",
            "sid=1,",
            "source=gateway",
            "address=10.0.0.0/33",
            "action=drop",
            "sevrity=1",
            "after=1")) {
      assertThat(get("?" + query).expect(400).at("/detail")).contains(query.split("=", 2)[0]);
    }
  }

  @Test
  void pagesNeitherSkipNorRepeatWhileAlertsOfOneMomentArrive() {
    edge.sendMany(tenant.uid(), 25);
    var sids = new ArrayList<Long>();
    for (String query = ""; query != null; ) {
      var page = get("?limit=10" + query).json();
      sids.addAll(Events.sids(page.get("items")));
      query = page.get("next").isNull() ? null : "&after=" + page.get("next").asString();
      edge.sendMany(tenant.uid(), 1);
    }
    assertThat(sids).isEqualTo(LongStream.range(0, 25).mapToObj(n -> 25 - n).toList());
  }

  @Test
  void largeRecordsComeInSmallerPagesAndNoneIsSkipped() throws Exception {
    List<Long> all = LongStream.rangeClosed(1, 14).boxed().toList();
    all.forEach(sid -> edge.send(tenant.uid(), event(sid).put("payload", "x".repeat(200_000))));

    var sids = new ArrayList<Long>();
    for (String query = ""; query != null; ) {
      var page = get(query).expect(200).json();
      assertThat(page.get("items").size()).isLessThanOrEqualTo(6);
      sids.addAll(Events.sids(page.get("items")));
      query = page.get("next").isNull() ? null : "?after=" + page.get("next").asString();
    }
    assertThat(sids).containsExactlyInAnyOrderElementsOf(all);
    var exported = get("/export").text().lines().map(Json::parse).toList();
    assertThat(Events.sids(Json.tree(exported))).isEqualTo(all);
    try (var stream = new Follower(tenant.viewer(), tenant.path("/alerts/stream?after=0"))) {
      assertThat(stream.take(all.size())).isEqualTo(all);
    }
  }

  @Test
  void topSignaturesAreCounted() {
    edge.send(tenant.uid(), event(1), event(2), event(2), Json.object().put("event_type", "drop"));

    Reply top = get("/top").expect(200);

    assertThat(top.json().get("items")).hasSize(2);
    assertThat(List.of(top.at("/items/0/sid"), top.at("/items/0/count"), top.at("/items/0/last")))
        .containsExactly("2", "2", "2024-05-01T12:00:00Z");
  }

  @Test
  void aTenantSeesOnlyItsOwnWhateverTheRecordOrTheQuerySays() {
    TestTenant other = controller.newTenant();
    ObjectNode claimed = event(2);
    claimed.withObject("pass").put("tenant", tenant.name());
    edge.send(tenant.uid(), event(1));
    edge.send(other.uid(), claimed);
    edge.send(0, event(3));

    assertThat(found("tenant=" + other.name())).containsExactly(1L);
    assertThat(get("/top").json().get("items")).hasSize(1);
    assertThat(get("/export").text().lines()).hasSize(1);
    for (String route : List.of("", "/top", "/export", "/stream")) {
      tenant.admin().get(other.path("/alerts" + route)).expect(404);
      tenant.admin().get("/operator/alerts" + route).expect(403);
    }
    String all =
        "/operator/alerts?until=2024-05-02T00:00:00Z&since=2024-05-01T12:00:00Z&device=edge&sid=1,2,3";
    assertThat(Events.sids(controller.operator().get(all).json().get("items")))
        .contains(1L, 2L, 3L);
    assertThat(
            Events.sids(
                controller.operator().get(all + "&tenant=" + other.name()).json().get("items")))
        .containsExactly(2L);
  }

  @Test
  void anExportHasEveryAlertOnceOldestFirst() {
    int count = 2 * Queries.PAGE + 1;
    edge.sendMany(tenant.uid(), count);

    var lines = get("/export").expect(200).text().lines().map(Json::parse).toList();

    assertThat(Events.sids(Json.tree(lines)))
        .isEqualTo(LongStream.rangeClosed(1, count).boxed().toList());
  }

  @Test
  void csvHoldsNoFormula() {
    ObjectNode event = event(1);
    event.withObject("alert").put("signature", "=1+1,\"x\"").put("category", " @SUM(1)");
    edge.send(tenant.uid(), event);

    List<String> lines = get("/export?format=csv").expect(200).text().lines().toList();

    assertThat(lines.get(0)).startsWith("id,timestamp,host,");
    assertThat(lines.get(1)).contains(",1,3,\"'=1+1,\"\"x\"\"\",\"' @SUM(1)\",,\"TCP\",");
  }
}

package pass.controller.tenancy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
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

@ParameterizedClass
@EnumSource(Vendor.class)
class TenantsTest {
  private final DesiredState desired;
  private final Api operator;
  private final TestTenant acme;

  TenantsTest(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    desired = controller.bean(DesiredState.class);
    operator = controller.operator();
    acme = controller.newTenant();
  }

  @Test
  void scopesMayOverlapOnlyInDifferentSegments() {
    String tenant = "{name: %s-b, scope: [198.18.0.0/24, %s]}";

    Reply refused =
        operator.post("/tenants", tenant.formatted(acme.name(), acme.scope())).expect(422);
    assertThat(refused.at("/errors/0/pointer")).isEqualTo("/scope/1");
    assertThat(refused.at("/detail")).contains(acme.name()).doesNotContain("line");
    operator
        .post(
            "/tenants?dryRun",
            tenant.formatted(acme.name(), "{vlan: 20, prefix: " + acme.scope() + "}"))
        .expect(201);
    operator.get(acme.path("-b")).expect(404);
    operator
        .post("/tenants", "{name: %s, scope: 198.18.0.0/24}".formatted(acme.name()))
        .expect(409);
  }

  @Test
  void whatAChangeLeavesOutStays() {
    operator.patch(acme.path(""), "{weight: 3, quota: {rules: 5}}").expect(200);

    Reply changed = operator.put(acme.path(""), "quota: {policies: 2}").expect(200);

    assertThat(List.of(changed.at("/weight"), changed.at("/quota/rules"), changed.at("/scope/0")))
        .containsExactly("3", "5", acme.scope());
    assertThat(acme.viewer().get(acme.path("")).etag()).isEqualTo(changed.etag());
    assertThat(
            operator
                .patch(acme.path(""), "quota: {entrees: 2}")
                .expect(422)
                .at("/errors/0/pointer"))
        .isEqualTo("/quota/entrees");
  }

  @Test
  void aQuotaHoldsAndCannotBeCutBelowItsUse() {
    operator.patch(acme.path(""), "quota: {entries: 3, policies: 1}").expect(200);
    String policy = "{match: {protocol: tcp, destinationPorts: %s}, chain: []}";

    acme.admin().put(acme.path("/policies/a"), policy.formatted("[1, 3, 5, 7]")).expect(422);
    acme.admin().put(acme.path("/policies/a"), policy.formatted("[1, 3]")).expect(201);
    acme.admin().put(acme.path("/policies/b"), policy.formatted("9")).expect(422);
    acme.admin().post(acme.path("/blocks"), "{address: 192.0.2.1, seconds: 60}").expect(422);
    operator.patch(acme.path(""), "quota: {entries: 1}").expect(422);
  }

  @Test
  void aMovedTenantIsSentWholeAndADeletedOneAsOneKey() {
    acme.admin().put(acme.path("/policies/a"), "chain: []");

    long moved = operator.patch(acme.path(""), "devices: [east]").revision();
    assertThat(ownSince(moved))
        .hasSize(2)
        .allMatch(object -> object.isPlacedOn("east") && !object.isPlacedOn("west"));
    long deleted = operator.delete(acme.path("")).expect(200).revision();
    assertThat(ownSince(deleted))
        .extracting(DesiredObject::body)
        .containsExactly("{\"name\":\"" + acme.name() + "\"}");
    assertThat(desired.all().objects()).noneMatch(object -> object.tenant() == acme.uid());
    assertThat(desired.since(Long.MAX_VALUE).whole()).isTrue();
  }

  @Test
  void aBlockComesFirstOutlivesTheConfigAndIsNeverShortened() {
    Reply block =
        acme.admin().post(acme.path("/blocks"), "{address: 192.0.2.9, seconds: 3600}").expect(201);
    assertThat(ownSince(block.revision()))
        .extracting(object -> Json.parse(object.body()))
        .hasSize(2)
        .allMatch(
            policy ->
                policy.get("priority").asInt() == 0
                    && policy.has("expires")
                    && policy.get("name").asString().compareTo("0") < 0);

    acme.admin().put(acme.path("/config"), "policies: []").expect(200);
    Reply again = acme.admin().post(acme.path("/blocks"), "{address: 192.0.2.9/32, seconds: 1}");

    assertThat(again.etag()).isEqualTo(block.etag());
    acme.admin().delete(acme.path("/blocks/" + block.at("/id"))).expect(200);
    assertThat(
            acme.admin()
                .post(acme.path("/blocks"), "{address: any, seconds: 1}")
                .expect(422)
                .at("/errors/0/pointer"))
        .isEqualTo("/address");
  }

  @Test
  void aBlockExpires() {
    long revision =
        acme.admin()
            .post(acme.path("/blocks"), "{address: \"2001:db8::/32\", seconds: 1}")
            .expect(201)
            .revision();

    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> acme.viewer().get(acme.path("/blocks")).json().get("items").isEmpty());

    assertThat(ownSince(revision)).hasSize(2).allMatch(DesiredObject::deleted);
    assertThat(acme.viewer().get(acme.path("/audit")).at("/items/0/action"))
        .isEqualTo("block.expire");
  }

  private List<DesiredObject> ownSince(long revision) {
    return desired.since(revision - 1).objects().stream()
        .filter(object -> object.tenant() == acme.uid())
        .toList();
  }
}

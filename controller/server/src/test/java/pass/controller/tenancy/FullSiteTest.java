package pass.controller.tenancy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.store.Transactions;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenants;
import pass.controller.tenants.Terms;
import pass.controller.web.Json;

/** Limits on all tenants together. Each test fills a controller, so it cannot share one. */
class FullSiteTest {
  private final TestController controller = TestController.start(Vendor.SQLITE);
  private final Api operator = controller.operator();
  private final Transactions transactions = controller.bean(Transactions.class);

  @AfterEach
  void stop() {
    controller.close();
  }

  @Test
  void thereAreAtMost10000Tenants() {
    transactions.run(
        () -> {
          for (int n = 1; n < 10_000; n++) {
            var scope = Json.array().add("10.0.%d.%d".formatted(n / 256, n % 256));
            var terms = new Terms(scope, new Terms.Quota(1, 1, 1, 1), 1, List.of(), null);
            controller.bean(Tenants.class).insert("t" + n, terms);
          }
        });

    operator.post("/tenants", "{name: last, scope: 10.1.0.0/24}").expect(201);
    Reply refused = operator.post("/tenants", "{name: more, scope: 10.2.0.0/24}").expect(422);
    assertThat(refused.at("/detail")).contains("at most 10000 tenants");
  }

  @Test
  void whatIsOnEveryDeviceTakesAtMost100000Entries() {
    TestTenant acme = controller.newTenant();
    TestTenant large = controller.newTenant();
    TestTenant placed = controller.newTenant();
    operator.patch(placed.path(""), "devices: [east]").expect(200);
    operator.put("/operator/policies/p", policyFor("1")).expect(201);
    pretendEntries(placed, 50_000);
    // The operator, acme and large each have a default, and the operator has a policy.
    pretendEntries(large, 100_000 - 3 - 1 - 2);

    acme.admin().put(acme.path("/policies/p"), policyFor("3, 5")).expect(201);
    for (Reply more :
        List.of(
            acme.admin().put(acme.path("/policies/p"), policyFor("3, 5, 7")),
            operator.put("/operator/policies/p", policyFor("1, 9")),
            acme.admin().post(acme.path("/blocks"), "{address: 192.0.2.1, seconds: 60}"))) {
      assertThat(more.expect(422).at("/detail")).contains("room for 100000 entries");
    }
  }

  /** To compile that many would take seconds. */
  private void pretendEntries(TestTenant tenant, int entries) {
    var update =
        controller
            .bean(JdbcClient.class)
            .sql("UPDATE configs SET entries = ? WHERE tenant = ?")
            .params(entries, tenant.uid());
    transactions.run(update::update);
  }

  private static String policyFor(String ports) {
    return "{match: {protocol: tcp, destinationPorts: [%s]}, chain: []}".formatted(ports);
  }
}

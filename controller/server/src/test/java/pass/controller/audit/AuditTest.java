package pass.controller.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.store.Transactions;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

class AuditTest {
  @ParameterizedTest
  @EnumSource(Vendor.class)
  void anEntryIsKeptFor400Days(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    TestTenant acme = controller.newTenant();
    Instant edge = Instant.now().minus(Duration.ofDays(400));
    Map.of("younger", edge.plusSeconds(600), "older", edge.minusSeconds(1))
        .forEach((name, time) -> putPolicyAt(controller, acme, name, time));

    controller.bean(Audit.class).forgetTheOldest();

    assertThat(acme.viewer().get(acme.path("/audit")).json().findValuesAsString("object"))
        .contains("younger")
        .doesNotContain("older");
  }

  private static void putPolicyAt(
      TestController controller, TestTenant tenant, String name, Instant time) {
    tenant.admin().put(tenant.path("/policies/" + name), "chain: []").expect(201);
    var backdate =
        controller
            .bean(JdbcClient.class)
            .sql("UPDATE audit SET time = ? WHERE tenant = ? AND object = ?")
            .params(time.toEpochMilli(), tenant.uid(), name);
    controller.bean(Transactions.class).run(() -> assertThat(backdate.update()).isOne());
  }
}

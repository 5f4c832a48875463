package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.desired.Rollout;
import pass.controller.protocol.Frame;
import pass.controller.simulator.Peer;
import pass.controller.store.Transactions;
import pass.controller.support.TestController;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.tenants.Terms;
import pass.controller.web.Json;

/** Changes the desired state directly, without the programs that would check it. */
record Desk(TestController controller) {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private static final AtomicInteger tenants = new AtomicInteger();

  DesiredState desired() {
    return controller.bean(DesiredState.class);
  }

  Rollout rollout() {
    return controller.bean(Rollout.class);
  }

  Tenant tenantOn(String... devices) {
    String name = "placed-" + tenants.incrementAndGet();
    var terms = new Terms(Json.array(), new Terms.Quota(1, 1, 1, 1), 1, List.of(devices), null);
    return transactions()
        .write(
            () -> {
              Tenant tenant = controller.bean(Tenants.class).insert(name, terms);
              var body = Json.object().put("name", name).put("uid", tenant.uid());
              desired().put(ObjectType.TENANT, name, tenant.uid(), body);
              desired().place(tenant.uid(), List.of(devices));
              return tenant;
            });
  }

  void place(Tenant tenant, @Nullable List<String> devices) {
    transactions().run(() -> desired().place(tenant.uid(), devices));
  }

  long putPolicy(Tenant tenant, String name) {
    return put(ObjectType.POLICY, tenant, name, "{\"tenant\":\"" + tenant.name() + "\"}");
  }

  long put(ObjectType type, Tenant tenant, String name, String members) {
    var body = Json.parse(members).asObject().put("name", name);
    return transactions().write(() -> desired().put(type, name, tenant.uid(), body));
  }

  long delete(ObjectType type, Tenant tenant, String name) {
    return transactions().write(() -> desired().delete(type, name, tenant.uid()));
  }

  Transactions transactions() {
    return controller.bean(Transactions.class);
  }

  /** Each part as, for example, "put policy web". */
  static List<String> told(List<Frame> group) {
    return group.stream().map(Desk::told).toList();
  }

  private static String told(Frame part) {
    String what = (part.group().operation() + " " + part.group().type()).toLowerCase(Locale.ROOT);
    String name = Json.parse(part.body()).path("name").asString("");
    return (what + " " + name).strip().replaceFirst("^(clear|keep) settings", "$1");
  }

  static void assertRefused(String code, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOf(Peer.Refused.class)
        .hasMessageContaining("\"code\":\"" + code + "\"");
  }

  static void eventually(Callable<Boolean> holds) {
    Awaitility.await().pollInterval(Duration.ofMillis(20)).atMost(PATIENCE).until(holds);
  }
}

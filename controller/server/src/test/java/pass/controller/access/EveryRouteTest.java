package pass.controller.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.access.Route.Reach;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.tenants.Tenants;

@Timeout(value = 3, unit = TimeUnit.MINUTES)
class EveryRouteTest {
  private static final Set<String> OUTSIDE_THE_API =
      Set.of(
          "ANY /error",
          "GET /docs",
          "GET /v3/api-docs",
          "GET /v3/api-docs.yaml",
          "GET /v3/api-docs/swagger-config");

  @Test
  void everyRouteIsClassified() throws IOException {
    Set<String> known = new TreeSet<>(OUTSIDE_THE_API);
    Route.classified().forEach(route -> known.add(route.toString()));

    assertThat(Route.served(TestController.shared(Vendor.SQLITE)))
        .containsExactlyInAnyOrderElementsOf(known);
  }

  @ParameterizedTest
  @EnumSource
  void nobodyReachesWhatIsAnothers(Vendor vendor) throws Exception {
    TestController controller = TestController.shared(vendor);
    Api overview = controller.api(controller.newToken(Space.OPERATOR, Role.VIEWER));
    try (Neighbours site = new Neighbours(controller)) {
      String owner = site.owner.name();
      Map<String, String> before = shownTo(site.owner.viewer(), site);
      for (String part :
          List.of(
              "config",
              "rules",
              "blocks",
              "datasets",
              "tokens",
              "audit",
              "status",
              "alerts",
              "alerts/stream",
              "alerts/{id}",
              "alerts/{id}/rules",
              "counters")) {
        assertThat(before.get("/tenants/{tenant}/" + part)).as(part).contains(Neighbours.MARK);
      }
      for (Route route : Route.classified()) {
        expect(401, route, site.call(controller.api(null), route, owner, ""));
        expect(401, route, site.call(controller.api("pass_" + "0".repeat(64)), route, owner, ""));
        expect(
            route.isRead() ? 200 : 403,
            route,
            readOrNotFound(route, site.call(overview, route, owner, "")));
        if (!route.isRead()) {
          expect(403, route, site.call(site.owner.viewer(), route, owner, ""));
        }
        if (route.reach() == Reach.OPERATOR) {
          expect(403, route, site.call(site.owner.admin(), route, owner, ""));
        }
        tryAsNeighbour(site, route);
      }
      assertThat(shownTo(site.owner.viewer(), site)).isEqualTo(before);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aNewTenantInheritsNothingFromADeletedNamesake(Vendor vendor) throws Exception {
    TestController controller = TestController.shared(vendor);
    try (Neighbours site = new Neighbours(controller)) {
      String name = site.owner.name();
      controller.operator().delete("/tenants/" + name).expect(200);
      controller
          .operator()
          .post("/tenants", "{name: %s, scope: %s}".formatted(name, site.owner.scope()))
          .expect(201);
      Space heir = Space.of(controller.bean(Tenants.class).named(name).orElseThrow());
      site.alert(site.owner.uid(), Neighbours.MARK + ", from a spool");
      site.alert(heir.uid(), Neighbours.LAST_ALERT);

      site.owner.admin().get("/me").expect(401);
      Api admin = controller.api(controller.newToken(heir, Role.ADMIN));
      for (Route route : Route.classified()) {
        if (route.isRead() && route.namesTenant()) {
          expectNothingOfTheOwner(route, site.call(admin, route, name, ""));
        }
      }
    }
  }

  @Test
  void healthIsOpenAndMetricsAreTheOperators() {
    TestController controller = TestController.shared(Vendor.SQLITE);

    assertThat(controller.api(null).get("//actuator/health").expect(200).at("/status"))
        .isEqualTo("UP");
    controller.api(null).get("//actuator/prometheus").expect(401);
    controller.newTenant().admin().get("//actuator/prometheus").expect(403);
    controller.operator().get("//actuator/env").expect(404);
    assertThat(controller.operator().get("//actuator/prometheus").expect(200).text())
        .contains("pass_desired_revision", "http_server_requests");
  }

  private static void tryAsNeighbour(Neighbours site, Route route) throws Exception {
    Api admin = site.neighbour.admin();
    String owner = site.owner.name();
    if (route.namesTenant()) {
      Reply foreign = site.call(admin, route, owner, "");
      expect(404, route, foreign);
      assertThat(foreign.text().replace(owner, "nobody"))
          .isEqualTo(site.call(admin, route, "nobody", "").text());
    }
    Reply own = site.call(admin, route, site.neighbour.name(), "");
    assertThat(own.status()).as(route + own.text()).isLessThan(500);
    if (route.isRead()) {
      expectNothingOfTheOwner(route, own);
      assertThat(own.text()).as(route.toString()).doesNotContain(owner);
      expectNothingOfTheOwner(
          route, site.call(admin, route, site.neighbour.name(), "tenant=" + owner));
    } else if (route.pattern().endsWith("/rollback") || route.pattern().endsWith("/tokens")) {
      assertThat(own.status()).as(route + own.text()).isGreaterThanOrEqualTo(400);
    }
  }

  private static Map<String, String> shownTo(Api viewer, Neighbours site) throws Exception {
    Map<String, String> shown = new TreeMap<>();
    for (Route route : Route.classified()) {
      if (route.isRead() && route.reach() == Reach.TENANT) {
        Reply reply = site.call(viewer, route, site.owner.name(), "");
        expect(200, route, reply);
        if (!route.pattern().endsWith("/history")) { // which moves with the clock
          shown.put(route.pattern(), reply.text());
        }
      }
    }
    return shown;
  }

  // The operator's space has none of the owner's objects, and the device is not calibrated.
  private static Reply readOrNotFound(Route route, Reply reply) {
    boolean isAbsent =
        route.isRead()
            && route.pattern().matches("/operator/.*\\{.*|.*/calibration")
            && reply.status() == 404;
    return isAbsent ? new Reply(200, reply.headers(), reply.text()) : reply;
  }

  private static void expectNothingOfTheOwner(Route route, Reply reply) {
    assertThat(reply.status()).as(route + reply.text()).isLessThan(500);
    if (route.pattern().contains("/tenants/{tenant}/") && route.pattern().matches(".*}.*\\{.*")) {
      expect(404, route, reply);
    } else {
      assertThat(reply.text()).as(route.toString()).doesNotContain(Neighbours.MARK);
    }
  }

  private static void expect(int status, Route route, Reply reply) {
    assertThat(reply.status()).as(route + " " + reply.text()).isEqualTo(status);
  }
}

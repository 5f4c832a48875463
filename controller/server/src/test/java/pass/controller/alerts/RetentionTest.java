package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

class RetentionTest {
  private static List<Found> kept(TestController controller, TestTenant tenant) {
    return controller
        .bean(Queries.class)
        .asStored(Where.tenant(tenant.uid()), 0, Long.MAX_VALUE, 99_999)
        .alerts();
  }

  @ParameterizedTest
  @EnumSource
  void aFloodEvictsOnlyItsOwnAndAgeTakesTheRest(Vendor vendor) throws Exception {
    try (var controller = TestController.start(vendor, "--alert-share=1", "--alert-days=2")) {
      Retention retention = controller.bean(Retention.class);
      TestTenant quiet = controller.newTenant();
      TestTenant flooded = controller.newTenant();
      TestTenant gone = controller.newTenant();
      var edge = new Events(controller, "edge");
      edge.sendMany(quiet.uid(), 5);
      edge.sendMany(gone.uid(), 5);
      edge.sendMany(flooded.uid(), 12_000);

      retention.keepShares();
      assertThat(kept(controller, quiet)).hasSize(5);
      assertThat(kept(controller, flooded))
          .hasSizeBetween(900, 1200)
          .last()
          .extracting(Found::id)
          .isEqualTo(12_010L);
      try (var late = new Follower(flooded.viewer(), flooded.path("/alerts/stream?after=0"))) {
        assertThat(late.take(1).get(0)).isGreaterThan(10_000);
        assertThat(late.gaps).isOne();
      }

      controller.operator().delete(gone.path("")).expect(200);
      retention.sweep(Instant.now().plus(Duration.ofDays(1)));
      assertThat(kept(controller, gone)).isEmpty();
      assertThat(kept(controller, quiet)).hasSize(5);

      retention.sweep(Instant.now().plus(Duration.ofDays(3)));
      assertThat(kept(controller, quiet)).isEmpty();
      assertThat(controller.operator().get("//actuator/prometheus").text())
          .contains("pass_alerts_bytes 0.0");
      assertThat(controller.bean(AlertStore.class).stored("edge", edge.spool)).isEqualTo(12_010);
    }
  }
}

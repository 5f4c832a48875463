package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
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

  @ParameterizedTest
  @EnumSource
  void whenAllSpaceIsTakenTheLargestHoldersGiveWayEvenly(Vendor vendor) {
    try (var controller = TestController.start(vendor, "--alert-space=1")) {
      TestTenant quiet = controller.newTenant();
      TestTenant loud = controller.newTenant();
      TestTenant louder = controller.newTenant();
      var edge = new Events(controller, "edge");
      edge.sendMany(quiet.uid(), 100);
      edge.sendMany(loud.uid(), 800);
      edge.sendMany(louder.uid(), 3000);

      controller.bean(Retention.class).keepShares();

      assertThat(kept(controller, quiet)).hasSize(100);
      int each = kept(controller, loud).size();
      assertThat(kept(controller, louder)).hasSizeBetween(each - 2, each + 2);
      assertThat(controller.bean(MeterRegistry.class).get("pass.alerts.bytes").gauge().value())
          .isBetween(0.99 * (1 << 20), 1.0 * (1 << 20));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSpoolIsForgottenLongAfterItsDeviceHasLeftItOrGone(Vendor vendor) {
    try (var controller = TestController.start(vendor, "--alert-days=2")) {
      AlertStore store = controller.bean(AlertStore.class);
      Spools spools = controller.bean(Spools.class);
      var earlier = new Events(controller, "edge");
      var current = new Events(controller, "edge");
      var gone = new Events(controller, "gone");
      List.of(earlier, gone, current).forEach(each -> each.sendMany(0, 3));

      spools.prune(Instant.now().plus(Duration.ofDays(1)), "edge"::equals);
      assertThat(store.stored("edge", earlier.spool)).isEqualTo(3);
      assertThat(store.stored("gone", gone.spool)).isEqualTo(3);

      spools.prune(Instant.now().plus(Duration.ofDays(3)), "edge"::equals);
      assertThat(store.stored("edge", earlier.spool)).isZero();
      assertThat(store.stored("gone", gone.spool)).isZero();
      assertThat(store.stored("edge", current.spool)).isEqualTo(3);
    }
  }
}

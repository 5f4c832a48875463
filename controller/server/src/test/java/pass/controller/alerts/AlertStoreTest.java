package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pass.controller.alerts.Events.batch;
import static pass.controller.alerts.Events.event;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class AlertStoreTest {
  private static final AtomicLong TENANTS = new AtomicLong(1_000_000);

  private final String spool = Hashes.randomHex(8);
  private final long tenant = TENANTS.incrementAndGet();

  private List<JsonNode> stored(TestController controller) {
    return controller.bean(Queries.class).asStored(Where.tenant(tenant), 0, Long.MAX_VALUE, 9999)
        .stream()
        .map(found -> Json.parse(found.json()))
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void whatIsSentAgainIsStoredOnce(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    AlertStore store = controller.bean(AlertStore.class);

    assertThat(store.stored("edge", spool)).isZero();
    assertThat(store.store("edge", spool, batch(tenant, 1, 3))).isEqualTo(3);
    assertThat(store.store("edge", spool, batch(tenant, 2, 5))).isEqualTo(5);
    assertThat(store.store("edge", spool, batch(tenant, 1, 2))).isEqualTo(5);
    assertThat(store.store("edge", spool, List.of())).isEqualTo(5);
    assertThat(store.store("other", spool, batch(tenant, 1, 1))).isEqualTo(1);

    assertThat(store.stored("edge", spool)).isEqualTo(5);
    assertThat(Events.sids(Json.tree(stored(controller)))).containsExactly(1L, 2L, 3L, 4L, 5L, 1L);
  }
}

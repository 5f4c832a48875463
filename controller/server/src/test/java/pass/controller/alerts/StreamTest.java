package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static pass.controller.alerts.Events.batch;
import static pass.controller.alerts.Events.event;

import java.io.OutputStream;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StreamTest {
  @ParameterizedTest
  @EnumSource
  void aStreamStartsNowFiltersAndResumes(Vendor vendor) throws Exception {
    TestController controller = TestController.shared(vendor);
    TestTenant tenant = controller.newTenant();
    String path = tenant.path("/alerts/stream?sid=1,2,3,4");
    var edge = new Events(controller, "edge");
    edge.send(tenant.uid(), event(1));

    String lastId;
    try (var follower = new Follower(tenant.viewer(), path)) {
      edge.send(controller.newTenant().uid(), event(1));
      edge.send(tenant.uid(), event(9), event(2));
      assertThat(follower.take(1)).containsExactly(2L);
      lastId = follower.lastId;
    }
    edge.send(tenant.uid(), event(3));
    try (var follower = new Follower(tenant.viewer().with("Last-Event-ID", lastId), path)) {
      edge.send(tenant.uid(), event(4));
      assertThat(follower.take(2)).containsExactly(3L, 4L);
      assertThat(follower.gaps).isZero();
    }
  }

  @Test
  void aReaderThatStallsHoldsNobodyUpAndMissesNothing() throws Exception {
    TestController controller = TestController.shared(Vendor.SQLITE);
    TestTenant tenant = controller.newTenant();
    var edge = new Events(controller, "edge");
    try (var follower = new Follower(tenant.viewer(), tenant.path("/alerts/stream"))) {
      for (int sid = 1; sid <= 200; sid++) {
        edge.send(tenant.uid(), event(sid).put("payload", "x".repeat(100_000)));
      }
      assertThat(follower.take(200)).isEqualTo(LongStream.rangeClosed(1, 200).boxed().toList());
    }
  }

  @Test
  void aStreamEndsWhenItsTokenIsRevoked() throws Exception {
    TestController controller = TestController.shared(Vendor.SQLITE);
    TestTenant tenant = controller.newTenant();
    Reply token =
        controller
            .operator()
            .post(tenant.path("/tokens"), "{name: siem, role: viewer}")
            .expect(201);
    Api siem = controller.api(token.at("/token"));
    try (var busy = new Follower(siem, tenant.path("/alerts/stream"));
        var idle = new Follower(siem, tenant.path("/alerts/stream?sid=2"))) {
      assertThat(controller.operator().delete("/tokens/" + token.at("/id")).status())
          .isIn(200, 204);
      new Events(controller, "edge").send(tenant.uid(), event(1));

      assertThat(busy.take(1)).isEmpty();
      assertThat(idle.take(1)).isEmpty();
    }
  }

  @Test
  void anExportThatIsCutShortDoesNotLookWhole() throws Exception {
    TestController controller = TestController.shared(Vendor.SQLITE);
    TestTenant tenant = controller.newTenant();
    var edge = new Events(controller, "edge");
    for (int sid = 0; sid <= Queries.PAGE; sid++) {
      edge.send(tenant.uid(), event(sid).put("payload", "x".repeat(250_000)));
    }
    Reply token = controller.operator().post(tenant.path("/tokens"), "{name: siem, role: viewer}");
    var request = controller.api(token.at("/token")).request(tenant.path("/alerts/export")).build();
    try (var body = Api.HTTP.send(request, BodyHandlers.ofInputStream()).body()) {
      controller.operator().delete("/tokens/" + token.at("/id"));
      assertThatIOException().isThrownBy(() -> body.transferTo(OutputStream.nullOutputStream()));
    }
  }

  @Test
  void replicasThatRaceOverTheSameBatchesStoreAndStreamEachAlertOnce() throws Exception {
    TestController first = TestController.shared(Vendor.POSTGRES);
    TestTenant tenant = first.newTenant();
    try (var second = TestController.start(List.of("--database=" + first.flags().database))) {
      List<TestController> replicas = List.of(first, second);
      var follower = new Follower(tenant.viewer(), tenant.path("/alerts/stream"));
      Executor threads = task -> new Thread(task).start();
      var senders = new ArrayList<CompletableFuture<Void>>();
      for (int device = 0; device < 4; device++) {
        for (TestController replica : replicas) {
          long base = device * 500L;
          Runnable send =
              () -> {
                for (long n = base; n < base + 500; n += 10) {
                  replica
                      .bean(AlertStore.class)
                      .add("device-" + base, tenant.name(), batch(tenant.uid(), n + 1, n + 10))
                      .join();
                }
              };
          senders.add(CompletableFuture.runAsync(send, threads));
        }
      }

      var sids = new ArrayList<Long>();
      for (int turn = 1; turn <= 8; turn++) {
        sids.addAll(follower.take(250));
        follower.close();
        Api api = replicas.get(turn % 2).api(tenant.viewer().token());
        follower =
            new Follower(api.with("Last-Event-ID", follower.lastId), tenant.path("/alerts/stream"));
      }
      senders.forEach(CompletableFuture::join);
      new Events(second, "edge").send(tenant.uid(), event(9999));

      assertThat(follower.take(1)).containsExactly(9999L);
      assertThat(sids.stream().sorted().toList())
          .isEqualTo(LongStream.rangeClosed(1, 2000).boxed().toList());
      follower.close();
    }
  }
}

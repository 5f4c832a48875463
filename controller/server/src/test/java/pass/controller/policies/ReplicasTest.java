package pass.controller.policies;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import pass.controller.desired.Delta;
import pass.controller.desired.DesiredState;
import pass.controller.store.Database;
import pass.controller.support.Api;
import pass.controller.support.Postgres;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;

class ReplicasTest {
  private static Postgres postgres;
  private static List<TestController> replicas = List.of();

  @BeforeAll
  static void startTwoAtOnce() {
    postgres = new Postgres();
    replicas = TestController.startTwoAtOnce("--database=" + postgres.newDatabase());
  }

  @AfterAll
  static void stop() {
    replicas.forEach(TestController::close);
  }

  @Test
  void theyMakeOneFirstTokenAndShareOneHistory() {
    assertThat(replicas)
        .filteredOn(each -> Files.exists(each.flags().data.resolve("operator.token")))
        .hasSize(1);
    assertThat(replicas.get(0).bean(DesiredState.class).history())
        .isEqualTo(replicas.get(1).bean(DesiredState.class).history());
  }

  @Test
  void writersOnBothNeverExceedAQuotaTogetherAndLoseNothing() {
    TestTenant acme = replicas.get(0).newTenant();
    replicas.get(0).operator().patch(acme.path(""), "quota: {entries: 10}").expect(200);
    String policy = "{match: {protocol: tcp, destinationPorts: %d}, chain: []}";

    List<Reply> replies =
        race(24, (api, i) -> api.put(acme.path("/policies/p" + i), policy.formatted(i + 1)));

    assertThat(replies).extracting(Reply::status).containsOnly(201, 422);
    List<Reply> accepted = replies.stream().filter(reply -> reply.status() == 201).toList();
    assertThat(accepted).extracting(Reply::revision).hasSize(10).doesNotHaveDuplicates();
    assertThat(acme.viewer().get(acme.path("/policies")).json().findValuesAsString("name"))
        .containsExactlyInAnyOrderElementsOf(
            accepted.stream().map(reply -> reply.at("/name")).toList());
  }

  @Test
  void ofThoseWhoClaimOneScopeOrOneETagOneWins() {
    List<Reply> tenants =
        race(
            8,
            (api, i) ->
                api.post("/tenants", "{name: rival%d, scope: 172.16.0.0/%d}".formatted(i, 16 + i)));
    assertThat(tenants).extracting(Reply::status).containsOnlyOnce(201).containsOnly(201, 422);

    TestTenant acme = replicas.get(0).newTenant();
    String etag = acme.admin().put(acme.path("/policies/p"), "chain: []").etag();
    List<Reply> writes =
        race(
            8,
            (api, i) ->
                api.with("If-Match", etag).patch(acme.path("/policies/p"), "priority: " + i));
    assertThat(writes).extracting(Reply::status).containsOnlyOnce(200).containsOnly(200, 412);
  }

  @Test
  void aFollowerOnTheOtherReplicaMissesNoRevision() {
    List<TestTenant> tenants = Stream.generate(replicas.get(0)::newTenant).limit(4).toList();
    DesiredState far = replicas.get(1).bean(DesiredState.class);
    Set<Long> seen = ConcurrentHashMap.newKeySet();
    AtomicLong position = new AtomicLong(far.revision());
    far.listen(
        () -> {
          Delta delta = far.since(position.get());
          delta.objects().forEach(object -> seen.add(object.revision()));
          position.accumulateAndGet(delta.revision(), Math::max);
        });

    List<Reply> replies =
        race(24, (api, i) -> api.put(tenants.get(i / 2 % 4).path("/policies/p" + i), "chain: []"));
    long last =
        tenants.get(0).admin().put(tenants.get(0).path("/policies/last"), "chain: []").revision();

    await().atMost(Duration.ofMinutes(1)).until(() -> seen.contains(last));
    assertThat(seen).containsAll(replies.stream().map(Reply::revision).toList());
  }

  @Test
  void aCrashOfTheDatabaseIsSurvivedWithAllThatWasAccepted() {
    TestTenant acme = replicas.get(0).newTenant();
    acme.admin().put(acme.path("/policies/before"), "chain: []").expect(201);
    DesiredState far = replicas.get(1).bean(DesiredState.class);
    AtomicLong heard = new AtomicLong();
    far.listen(() -> heard.set(far.revision()));

    postgres.stop();
    try {
      acme.admin().get(acme.path("/policies")).expect(503);
    } finally {
      postgres.start();
    }

    for (TestController replica : replicas) {
      // The pool does not test a connection that was used a moment ago, and a restart can be quick.
      ((HikariDataSource) replica.bean(Database.class).pool())
          .getHikariPoolMXBean()
          .softEvictConnections();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> replica.operator().get(acme.path("/policies/before")).status() == 200);
    }
    long revision =
        acme.admin().put(acme.path("/policies/after"), "chain: []").expect(201).revision();
    await().atMost(Duration.ofMinutes(1)).until(() -> heard.get() >= revision);
  }

  private static List<Reply> race(int count, BiFunction<Api, Integer, Reply> request) {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      List<CompletableFuture<Reply>> replies =
          IntStream.range(0, count)
              .mapToObj(
                  i ->
                      CompletableFuture.supplyAsync(
                          () -> request.apply(replicas.get(i % 2).operator(), i), threads))
              .toList();
      return replies.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdown();
    }
  }
}

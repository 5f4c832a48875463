package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.Postgres;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;

class KafkaTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  @Test
  void alertsArriveOnceAndInOrderAcrossAnOutageAndTheLossOfAReplica() throws Exception {
    Path more = Files.writeString(Scratch.directory().resolve("more"), "max.request.size=50000");
    try (var broker = new Broker()) {
      List<String> flags =
          List.of(
              "--database=" + Postgres.shared().newDatabase(),
              "--kafka=" + broker.address,
              "--kafka-topic=alerts",
              "--kafka-properties=" + more);
      try (var first = TestController.start(flags);
          var second = TestController.start(flags)) {
        TestTenant tenant = first.newTenant();
        var edge = new Events(second, "edge");

        edge.sendMany(tenant.uid(), 1500);
        broker.start();
        awaitSent(first);

        broker.stop();
        edge.sendMany(tenant.uid(), 1500);
        assertThat(metrics(second)).contains("pass_kafka_backlog 1500.0");
        broker.start();
        awaitSent(first);
        awaitMetric(first, "pass_kafka_alerts_total{outcome=\"sent\"} 3000.0");
        assertThat(metrics(second)).doesNotContain("pass_kafka_alerts_total");

        first.close();
        edge.send(tenant.uid(), Events.event(0).put("payload", "x".repeat(60_000)));
        edge.sendMany(tenant.uid(), 10);
        awaitSent(second);
        awaitMetric(second, "pass_kafka_alerts_total{outcome=\"too_large\"} 1.0");

        var records = readAll(broker);
        assertThat(records).allMatch(record -> record.key().equals(tenant.name()));
        assertThat(records)
            .map(record -> new String(record.headers().lastHeader("id").value(), UTF_8))
            .isEqualTo(
                records.stream().map(r -> Json.parse(r.value()).get("id").asString()).toList())
            .isEqualTo(
                LongStream.rangeClosed(1, 3011)
                    .filter(id -> id != 3001)
                    .mapToObj(Long::toString)
                    .toList());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHolderThatVanishesIsSucceededFromItsPosition(Vendor vendor) {
    AlertDatabase database = TestController.shared(vendor).bean(AlertDatabase.class);
    var crashed = new Outlet(database, Duration.ofSeconds(1));
    var heir = new Outlet(database, Duration.ofHours(1));
    long position = crashed.hold().orElseThrow();
    crashed.advance(position + 5);

    assertThat(await().atMost(PATIENCE).until(heir::hold, held -> held.isPresent()))
        .contains(position + 5);
    assertThat(crashed.hold()).isEmpty();
  }

  @Test
  void aPropertyThatIsWrongStopsTheStart() throws Exception {
    Path file = Files.writeString(Scratch.directory().resolve("more"), "linger.ms=soon");
    assertThatThrownBy(() -> new Topic("127.0.0.1:" + Scratch.freePort(), "alerts", file))
        .hasMessageContaining("linger.ms");
  }

  private static String metrics(TestController controller) {
    return controller.operator().get("//actuator/prometheus").text();
  }

  private static void awaitSent(TestController controller) {
    awaitMetric(controller, "pass_kafka_backlog 0.0");
  }

  private static void awaitMetric(TestController controller, String line) {
    await().atMost(PATIENCE).untilAsserted(() -> assertThat(metrics(controller)).contains(line));
  }

  private static List<ConsumerRecord<String, String>> readAll(Broker broker) {
    Map<String, Object> settings = Map.of("bootstrap.servers", broker.address);
    var partitions = IntStream.range(0, 3).mapToObj(n -> new TopicPartition("alerts", n)).toList();
    var records = new ArrayList<ConsumerRecord<String, String>>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      long count = consumer.endOffsets(partitions).values().stream().mapToLong(end -> end).sum();
      await()
          .atMost(PATIENCE)
          .pollInSameThread()
          .until(
              () -> {
                consumer.poll(Duration.ofSeconds(1)).forEach(records::add);
                return records.size() == count;
              });
    }
    return records;
  }
}

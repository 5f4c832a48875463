package pass.controller.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.utils.Time;
import pass.controller.support.Scratch;

/** A real Kafka broker on loopback, which keeps its data and its port over a restart. */
final class Broker implements AutoCloseable {
  final String address = "127.0.0.1:" + Scratch.freePort();

  private final Properties settings = new Properties();
  private KafkaRaftServer server;

  Broker() throws IOException {
    Path folder = Scratch.directory();
    String quorum = "127.0.0.1:" + Scratch.freePort();
    String text =
        """
        process.roles=broker,controller
        node.id=1
        listeners=PLAINTEXT://%s,CONTROLLER://%s
        controller.listener.names=CONTROLLER
        controller.quorum.voters=1@%s
        log.dirs=%s/data
        num.partitions=3
        log.cleaner.dedupe.buffer.size=4194304
        broker.session.timeout.ms=60000
        """
            .formatted(address, quorum, quorum, folder);
    settings.load(new StringReader(text));
    Path file = Files.writeString(folder.resolve("server.properties"), text);
    String[] format = {"format", "-t", "cGFzcy10ZXN0LWJyb2tlcg", "-c", file.toString()};
    assertThat(StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream())))
        .isZero();
  }

  void start() {
    server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
  }

  void stop() {
    if (server != null) {
      server.shutdown();
      server.awaitShutdown();
      server = null;
    }
  }

  @Override
  public void close() {
    stop();
  }
}

package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.StringSerializer;
import pass.controller.web.SavedText;

/** Where alerts go in Kafka, and in what form. */
final class Topic {
  private final String name;
  private final Properties client = new Properties();

  /** {@code file} holds further properties of the producer, and may be null. */
  Topic(String servers, String name, Path file) {
    this.name = name;
    if (!name.matches("[A-Za-z0-9._-]{1,249}")) {
      throw new IllegalArgumentException("--kafka-topic: use 1 to 249 of a-z A-Z 0-9 . _ -");
    }
    client.put("client.id", "pass-controller");
    client.put("compression.type", "lz4");
    client.put("batch.size", "262144");
    client.put("max.block.ms", "3000");
    // One producer that keeps trying doubles nothing. A new one might.
    client.put("delivery.timeout.ms", String.valueOf(Integer.MAX_VALUE));
    if (file != null) {
      try {
        client.load(new StringReader(SavedText.of(Files.readAllBytes(file))));
      } catch (CharacterCodingException e) {
        throw new IllegalArgumentException(
            "--kafka-properties: " + file + " is neither UTF-8 nor UTF-16", e);
      } catch (IOException e) {
        throw new IllegalArgumentException("--kafka-properties: cannot read " + file, e);
      }
    }
    // What is promised rests on these.
    client.put("bootstrap.servers", servers);
    client.put("acks", "all");
    client.put("enable.idempotence", "true");
    client.put("key.serializer", StringSerializer.class.getName());
    client.put("value.serializer", StringSerializer.class.getName());
    try {
      var unused = new ProducerConfig(client);
    } catch (ConfigException e) {
      throw new IllegalArgumentException("--kafka-properties: " + e.getMessage(), e);
    }
  }

  Producer<String, String> connect() {
    return new KafkaProducer<>(client);
  }

  ProducerRecord<String, String> record(String tenant, Found alert) {
    var record = new ProducerRecord<>(name, tenant, alert.json());
    record.headers().add("id", Long.toString(alert.id()).getBytes(UTF_8));
    return record;
  }
}

package pass.controller.alerts;

import io.micrometer.core.instrument.MeterRegistry;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import pass.controller.settings.Flags;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;

@Configuration(proxyBeanMethods = false)
class KafkaSetup {
  @Bean
  @Nullable KafkaSender kafkaSender(
      Flags flags,
      AlertDatabase database,
      Queries queries,
      News news,
      Tenants tenants,
      MeterRegistry meters) {
    if (flags.kafka == null) {
      return null;
    }
    var topic = new Topic(flags.kafka, flags.kafkaTopic, flags.kafkaProperties);
    return new KafkaSender(
        topic,
        database,
        queries,
        news,
        uid -> tenants.withUid(uid).map(Tenant::name).orElse(""),
        meters);
  }
}

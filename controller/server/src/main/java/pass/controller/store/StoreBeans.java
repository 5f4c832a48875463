package pass.controller.store;

import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class StoreBeans {
  @Bean(destroyMethod = "")
  DataSource dataSource(Database database) {
    return database.pool();
  }
}

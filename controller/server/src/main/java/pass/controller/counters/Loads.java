package pass.controller.counters;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.protocol.Bodies;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.web.Json;
import tools.jackson.core.type.TypeReference;

/** Reads what each device last said of itself. */
@Component
final class Loads {
  private final JdbcClient jdbc;
  private final Tenants tenants;

  Loads(JdbcClient jdbc, Tenants tenants) {
    this.jdbc = jdbc;
    this.tenants = tenants;
  }

  Load of(long device) {
    record Row(long time, Map<String, Double> gauges, String elephants) {}
    return jdbc.sql(
            """
            SELECT gauges, time, elephants FROM counter_spools
            WHERE device = ? ORDER BY time DESC LIMIT 1""")
        .param(device)
        .query((row, number) -> new Row(row.getLong(2), gauges(row), row.getString(3)))
        .optional()
        .map(
            row ->
                new Load(
                    Instant.ofEpochSecond(row.time()),
                    Load.workers(row.gauges()),
                    Load.tables(row.gauges()),
                    elephants(row.elephants())))
        .orElse(Load.UNKNOWN);
  }

  /** The gauges of each device that has reported within {@code age}. */
  List<Map<String, Double>> recent(Duration age) {
    return jdbc.sql("SELECT gauges FROM counter_spools WHERE time >= ?")
        .param(Instant.now().minus(age).getEpochSecond())
        .query((row, number) -> gauges(row))
        .list();
  }

  private List<Load.Elephant> elephants(String json) {
    return Arrays.stream(Json.MAPPER.readValue(json, Bodies.Elephant[].class))
        .map(flow -> Load.Elephant.of(flow, this::nameOf))
        .toList();
  }

  private String nameOf(long uid) {
    return tenants.withUid(uid).map(Tenant::name).orElse("(tenant " + uid + ")");
  }

  private static Map<String, Double> gauges(ResultSet row) throws SQLException {
    return Json.MAPPER.readValue(row.getString(1), new TypeReference<Map<String, Double>>() {});
  }
}

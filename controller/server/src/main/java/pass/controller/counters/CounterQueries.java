package pass.controller.counters;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.web.Json;
import tools.jackson.core.type.TypeReference;

/** Reads counters. A {@code device} is an id, or {@link Sums#ALL_DEVICES}. */
@Component
final class CounterQueries {
  /** What the counters grew by in the step that starts at {@code time}. */
  record Step(Instant time, Map<String, Long> counters) {}

  private final JdbcClient jdbc;

  CounterQueries(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  /** Under {@link Sums#NO_POLICY} is all of the traffic. */
  Map<String, Map<String, Long>> byPolicy(long tenant, long device) {
    return sum(
        jdbc.sql(
                """
                SELECT policy, name, value FROM counter_totals
                WHERE tenant = ? AND ? IN (0, device)""")
            .params(tenant, device));
  }

  Map<String, Map<String, Long>> byTenant(long device) {
    return sum(
        jdbc.sql(
                """
                SELECT t.name, c.name, value FROM tenants t
                JOIN counter_totals c ON c.tenant = t.uid AND policy = ''
                WHERE ? IN (0, device)""")
            .param(device));
  }

  Map<String, Map<String, Long>> byDevice(long tenant, long device) {
    return sum(
        jdbc.sql(
                """
                SELECT d.name, c.name, value FROM counter_totals c JOIN devices d ON d.id = device
                WHERE tenant = ? AND policy = '' AND ? IN (0, device)""")
            .params(tenant, device));
  }

  Map<String, Double> gauges(long device) {
    return jdbc.sql("SELECT gauges FROM counter_spools WHERE device = ? ORDER BY time DESC LIMIT 1")
        .param(device)
        .query(String.class)
        .optional()
        .map(json -> Json.MAPPER.readValue(json, new TypeReference<Map<String, Double>>() {}))
        .orElse(Map.of());
  }

  List<Step> history(long tenant, long device, Resolution resolution, long since) {
    Map<String, Map<String, Long>> byTime =
        sum(
            jdbc.sql(
                    """
                    SELECT time, name, value FROM counter_history
                    WHERE step = ? AND tenant = ? AND device = ? AND time >= ?""")
                .params(resolution.step, tenant, device, resolution.startOf(since)));
    List<Step> steps = new ArrayList<>();
    byTime.forEach(
        (time, counters) ->
            steps.add(new Step(Instant.ofEpochSecond(Long.parseLong(time)), counters)));
    return steps;
  }

  /** Of rows that hold a group, a counter and a value. SQL's own sum would fail on overflow. */
  private static Map<String, Map<String, Long>> sum(JdbcClient.StatementSpec query) {
    Map<String, Map<String, Long>> groups = new TreeMap<>();
    RowCallbackHandler add =
        row ->
            groups
                .computeIfAbsent(row.getString(1), absent -> new TreeMap<>())
                .merge(row.getString(2), row.getLong(3), Sums::plus);
    query.query(add);
    return groups;
  }
}

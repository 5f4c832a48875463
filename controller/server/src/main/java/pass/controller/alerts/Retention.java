package pass.controller.alerts;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.settings.Flags;
import pass.controller.store.RetentionClock;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;

/** Removes what is too old, what a tenant holds beyond its share, and what deleted tenants left. */
@Component
class Retention {
  /** More than a commit of new alerts adds, so that taking turns with a flood gains on it. */
  private static final int ROWS_PER_COMMIT = 10_000;

  private record Held(long id, long received, long size) {}

  private final AlertDatabase database;
  private final Tenants tenants;
  private final MeterRegistry meters;
  private final RetentionClock clock;
  private final Duration age;
  private final long share;
  private final long space;

  Retention(
      AlertDatabase database,
      Tenants tenants,
      Flags flags,
      MeterRegistry meters,
      RetentionClock clock) {
    if (flags.alertDays < 1 || flags.alertDays > 36_500 || flags.alertShare < 1) {
      throw new IllegalArgumentException("--alert-days is 1 to 36500, and --alert-share 1 or more");
    }
    if (flags.alertSpace != null && flags.alertSpace < 1) {
      throw new IllegalArgumentException("--alert-space is 1 or more");
    }
    this.database = database;
    this.tenants = tenants;
    this.meters = meters;
    this.clock = clock;
    age = Duration.ofDays(flags.alertDays);
    share = (long) flags.alertShare << 20;
    space = flags.alertSpace == null ? Long.MAX_VALUE : (long) flags.alertSpace << 20;
    Gauge.builder(
            "pass.alerts.bytes",
            () -> numbers("SELECT coalesce(sum(bytes), 0) FROM alert_share").get(0))
        .register(meters);
  }

  @Scheduled(fixedDelay = 1, timeUnit = TimeUnit.SECONDS)
  void keepShares() {
    // In rounds, so that one lasting flood does not keep the others from their turn.
    for (boolean isBehind = true; isBehind; ) {
      isBehind = false;
      long most = Math.min(share, level(numbers("SELECT bytes FROM alert_share ORDER BY 1")));
      for (long tenant : numbers("SELECT tenant FROM alert_share WHERE bytes > " + most)) {
        isBehind |= trim(tenant, most, 0, most < share ? "space" : "share");
      }
    }
  }

  /** The most that each may hold for all to fit. What small holders leave, the others share. */
  private long level(List<Long> rising) {
    long left = space;
    for (int i = 0; i < rising.size(); i++) {
      long even = left / (rising.size() - i);
      if (rising.get(i) > even) {
        return even;
      }
      left -= rising.get(i);
    }
    return Long.MAX_VALUE;
  }

  @Scheduled(initialDelay = 1, fixedDelay = 5, timeUnit = TimeUnit.MINUTES)
  void sweep() {
    sweep(clock.now());
  }

  void sweep(Instant now) {
    long oldest = Times.micros(now.minus(age));
    // In this order: a tenant exists before its first alert does.
    List<Long> holders = numbers("SELECT tenant FROM alert_share WHERE bytes > 0");
    Set<Long> alive = tenants.all().stream().map(Tenant::uid).collect(Collectors.toSet());
    for (long tenant : holders) {
      boolean isGone = tenant != 0 && !alive.contains(tenant);
      boolean hasMore =
          isGone
              || oldest(database.reader(), tenant, 1).stream().anyMatch(a -> a.received() < oldest);
      while (hasMore) {
        hasMore =
            isGone ? trim(tenant, 0, 0, "tenant_deleted") : trim(tenant, share, oldest, "age");
      }
    }
  }

  /** Removes a tenant's first alerts while they are too many or too old. True if more may be. */
  private boolean trim(long tenant, long mostBytes, long oldest, String reason) {
    int removed = database.write(sql -> trim(sql, tenant, mostBytes, oldest));
    meters.counter("pass.alerts.removed", "reason", reason).increment(removed);
    return removed == ROWS_PER_COMMIT;
  }

  private static int trim(JdbcClient sql, long tenant, long mostBytes, long oldest) {
    long bytes =
        sql.sql("SELECT bytes FROM alert_share WHERE tenant = ?")
            .param(tenant)
            .query(Long.class)
            .single();
    // Each tenant with a full share comes here every second, and new alerts wait meanwhile.
    long enough =
        oldest > 0 ? ROWS_PER_COMMIT : Math.max(0, bytes - mostBytes) / AlertTable.OVERHEAD + 1;
    long lastId = 0;
    for (Held alert : oldest(sql, tenant, (int) Math.min(enough, ROWS_PER_COMMIT))) {
      if (bytes <= mostBytes && alert.received() >= oldest) {
        break;
      }
      bytes -= alert.size();
      lastId = alert.id();
    }
    if (lastId == 0) {
      return 0;
    }
    sql.sql("UPDATE alert_share SET bytes = ?, removed_id = ? WHERE tenant = ?")
        .params(bytes, lastId, tenant)
        .update();
    return sql.sql("DELETE FROM alert WHERE tenant = ? AND id <= ?")
        .params(tenant, lastId)
        .update();
  }

  private static List<Held> oldest(JdbcClient sql, long tenant, int count) {
    return sql.sql("SELECT id, received, size FROM alert WHERE tenant = ? ORDER BY id LIMIT ?")
        .params(tenant, count)
        .query((row, number) -> new Held(row.getLong(1), row.getLong(2), row.getLong(3)))
        .list();
  }

  private List<Long> numbers(String sql) {
    return database.reader().sql(sql).query(Long.class).list();
  }
}

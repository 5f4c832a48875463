package pass.controller.alerts;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.stereotype.Component;

/**
 * The last id of each tenant, so that idle streams cost no queries. This replica's commits are
 * heard at once, and those of others by one query a period for all who wait.
 */
@Component
class News {
  /** In place of a tenant's uid. */
  static final long EVERYONE = -1;

  private static final long PERIOD = Duration.ofMillis(200).toNanos();

  private final AlertDatabase database;
  private final Map<Long, Long> lastIds = new ConcurrentHashMap<>();
  private final ReentrantLock asking = new ReentrantLock();
  private long askedAt = System.nanoTime() - PERIOD;
  private long askedUpTo;

  News(AlertDatabase database) {
    this.database = database;
  }

  synchronized void tell(Map<Long, Long> ids) {
    ids.forEach(
        (tenant, id) -> {
          lastIds.merge(tenant, id, Math::max);
          lastIds.merge(EVERYONE, id, Math::max);
        });
    notifyAll();
  }

  /**
   * Waits a short while for an alert past {@code id}. Returns an id, no lower than that, up to
   * which every alert is committed.
   */
  long await(long tenant, long id) throws InterruptedException {
    askDatabase();
    long deadline = System.nanoTime() + PERIOD;
    synchronized (this) {
      while (lastIds.getOrDefault(tenant, 0L) <= id && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    }
    return Math.max(id, lastIds.getOrDefault(tenant, 0L));
  }

  private void askDatabase() {
    if (!asking.tryLock()) {
      return;
    }
    try {
      if (System.nanoTime() - askedAt >= PERIOD) {
        askedAt = System.nanoTime();
        var ids = new HashMap<Long, Long>();
        database
            .reader()
            .sql("SELECT tenant, last_id FROM alert_share WHERE last_id > ?")
            .param(askedUpTo)
            .query(
                row -> {
                  ids.put(row.getLong(1), row.getLong(2));
                });
        askedUpTo = ids.values().stream().reduce(askedUpTo, Math::max);
        tell(ids);
      }
    } finally {
      asking.unlock();
    }
  }
}

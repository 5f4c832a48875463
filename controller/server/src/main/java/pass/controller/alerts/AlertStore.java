package pass.controller.alerts;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Stores each alert of a spool once, however often and to whichever replica it is sent. */
@Component
public class AlertStore {
  private static final int ROWS_PER_COMMIT = 4000;

  private record Spool(String device, String name) {}

  /** Its outcome is guarded by {@code turn}. */
  private static final class Batch {
    final Spool spool;
    final List<Row> rows;
    long stored = -1;
    RuntimeException failure;

    Batch(Spool spool, List<Row> rows) {
      this.spool = spool;
      this.rows = rows;
    }
  }

  private final Queue<Batch> waiting = new ConcurrentLinkedQueue<>();
  private final ReentrantLock turn = new ReentrantLock(true);
  private final AlertDatabase database;
  private final News news;
  private final MeterRegistry meters;
  private final Counter stored;
  private final Counter repeated;
  private final Timer commits;

  AlertStore(AlertDatabase database, News news, MeterRegistry meters) {
    this.database = database;
    this.news = news;
    this.meters = meters;
    stored = meters.counter("pass.alerts.stored");
    repeated = meters.counter("pass.alerts.repeated");
    commits = meters.timer("pass.alerts.commit");
  }

  /** The number of the last alert of this spool that is stored, or zero. */
  public long stored(String device, String spool) {
    return lastNumber(database.reader(), new Spool(device, Row.storable(spool)));
  }

  /**
   * Blocks until the alerts are on disk. Callers that wait together share one commit, so call it
   * from many threads, but for one spool in order.
   *
   * @return what {@link #stored} now gives
   */
  public long store(String device, String spool, List<Alert> alerts) {
    long now = Times.micros(Instant.now());
    List<Row> rows = alerts.stream().map(a -> Row.of(device, a, now, this::countOdd)).toList();
    var batch = new Batch(new Spool(device, Row.storable(spool)), rows);
    waiting.add(batch);
    turn.lock();
    try {
      while (batch.stored < 0 && batch.failure == null) {
        commits.record(this::commitWaiting);
      }
      if (batch.failure != null) {
        throw batch.failure;
      }
      return batch.stored;
    } finally {
      turn.unlock();
    }
  }

  private void commitWaiting() {
    var batches = new ArrayList<Batch>();
    int count = 0;
    while (count < ROWS_PER_COMMIT && !waiting.isEmpty()) {
      Batch batch = waiting.remove();
      batches.add(batch);
      count += batch.rows.size();
    }
    var marks = new HashMap<Spool, Long>();
    var fresh = new ArrayList<Row>();
    try {
      Map<Long, Long> lastIds =
          database.write(
              sql -> {
                batches.forEach(batch -> takeFresh(sql, batch, marks, fresh));
                return AlertTable.append(database, fresh);
              });
      batches.forEach(batch -> batch.stored = marks.get(batch.spool));
      stored.increment(fresh.size());
      repeated.increment(count - fresh.size());
      news.tell(lastIds);
    } catch (RuntimeException | Error e) {
      var failure = new IllegalStateException("alerts cannot be stored: " + e.getMessage(), e);
      batches.forEach(batch -> batch.failure = failure);
    }
  }

  private static void takeFresh(
      JdbcClient sql, Batch batch, Map<Spool, Long> marks, List<Row> fresh) {
    long before = marks.computeIfAbsent(batch.spool, spool -> lastNumber(sql, spool));
    long mark = before;
    for (Row row : batch.rows) {
      if (row.number() > mark) {
        mark = row.number();
        fresh.add(row);
      }
    }
    if (mark > before) {
      marks.put(batch.spool, mark);
      sql.sql(
              """
              INSERT INTO alert_spool VALUES (?, ?, ?)
              ON CONFLICT (device, spool) DO UPDATE SET last_number = excluded.last_number""")
          .params(batch.spool.device(), batch.spool.name(), mark)
          .update();
    }
  }

  private static long lastNumber(JdbcClient sql, Spool spool) {
    return sql.sql("SELECT last_number FROM alert_spool WHERE device = ? AND spool = ?")
        .params(spool.device(), spool.name())
        .query(Long.class)
        .optional()
        .orElse(0L);
  }

  private void countOdd(String reason) {
    meters.counter("pass.alerts.odd", "reason", reason).increment();
  }
}

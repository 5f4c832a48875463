package pass.controller.alerts;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.stereotype.Component;
import pass.controller.alerts.Marks.Spool;
import pass.controller.threads.Chore;
import pass.controller.threads.Threads;

/**
 * Stores each alert of a spool once, however often and to whichever replica it is sent. One thread
 * commits all that is waiting, so many small frames cost little more than one large one.
 */
@Component
public class AlertStore implements AutoCloseable {
  private static final int ROWS_PER_COMMIT = 4000;
  private static final Duration GATHERING = Duration.ofMillis(5);

  private record Batch(Spool spool, List<Row> rows, CompletableFuture<Long> stored) {}

  private record Commit(Marks marks, int fresh, Map<Long, Long> lastIds) {}

  private final Queue<Batch> waiting = new ConcurrentLinkedQueue<>();
  private final ScheduledExecutorService thread = Threads.single("alert-store");
  private final Chore storing = new Chore("store alerts", thread, GATHERING, this::commitWaiting);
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
    var key = new Spool(device, Row.storable(spool));
    return new Marks(database.reader(), List.of(key)).of(key);
  }

  /**
   * Gives, once the alerts are on disk, what {@link #stored} then gives. The caller bounds how much
   * is waiting, and adds more of a spool only after that.
   */
  public CompletableFuture<Long> add(String device, String spool, List<Alert> alerts) {
    long now = Times.micros(Instant.now());
    List<Row> rows = alerts.stream().map(a -> Row.of(device, a, now, this::countOdd)).toList();
    var batch = new Batch(new Spool(device, Row.storable(spool)), rows, new CompletableFuture<>());
    waiting.add(batch);
    storing.request();
    return batch.stored;
  }

  /** What comes during the last commit has asked for a run of its own, and gathers until then. */
  private void commitWaiting() {
    int count = ROWS_PER_COMMIT;
    while (count >= ROWS_PER_COMMIT && !waiting.isEmpty()) {
      var batches = new ArrayList<Batch>();
      count = 0;
      while (count < ROWS_PER_COMMIT && !waiting.isEmpty()) {
        Batch batch = waiting.remove();
        batches.add(batch);
        count += Math.max(1, batch.rows.size());
      }
      commits.record(() -> commit(batches));
    }
  }

  private void commit(List<Batch> batches) {
    try {
      List<Spool> spools = batches.stream().map(Batch::spool).toList();
      Commit commit = database.write(sql -> append(batches, new Marks(sql, spools)));
      stored.increment(commit.fresh);
      repeated.increment(batches.stream().mapToInt(b -> b.rows.size()).sum() - commit.fresh);
      news.tell(commit.lastIds);
      batches.forEach(batch -> batch.stored.complete(commit.marks.of(batch.spool)));
    } catch (RuntimeException | Error e) {
      var failure = new IllegalStateException("alerts cannot be stored: " + e.getMessage(), e);
      batches.forEach(batch -> batch.stored.completeExceptionally(failure));
    }
  }

  private Commit append(List<Batch> batches, Marks marks) {
    var fresh = new ArrayList<Row>();
    for (Batch batch : batches) {
      for (Row row : batch.rows) {
        if (marks.advance(batch.spool, row.number())) {
          fresh.add(row);
        }
      }
    }
    marks.save(database.batches());
    return new Commit(marks, fresh.size(), AlertTable.append(database, fresh));
  }

  private void countOdd(String reason) {
    meters.counter("pass.alerts.odd", "reason", reason).increment();
  }

  @Override
  public void close() {
    Threads.finish(thread);
  }
}

package pass.controller.counters;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;
import pass.controller.store.Transactions;
import pass.controller.threads.Chore;
import pass.controller.threads.Threads;

/** Adds each report once. Those of many devices share a commit. */
@Component
public final class CounterStore implements AutoCloseable {
  private static final Duration GATHERING = Duration.ofMillis(200);

  /** On SQLite a policy waits for the commit that is under way, so that must be short. */
  private static final int COUNTERS_IN_COMMIT = 500;

  private record Pending(Report report, CompletableFuture<Void> done) {}

  /** Holds at most one report of each connection. */
  private final BlockingQueue<Pending> queue = new LinkedBlockingQueue<>();

  private final ScheduledExecutorService thread = Threads.single("counters");
  private final Chore storing = new Chore("store counters", thread, GATHERING, this::storeAll);
  private final Transactions transactions;
  private final CounterTables tables;
  private final CounterNames names;
  private final CounterMeters meters;

  CounterStore(
      Transactions transactions, CounterTables tables, CounterNames names, CounterMeters meters) {
    this.names = names;
    this.transactions = transactions;
    this.tables = tables;
    this.meters = meters;
  }

  /** The number of the last report of this spool that was added, or zero. */
  public long counted(long device, String spool) {
    return tables.lastNumber(device, spool);
  }

  /** Completes once the report is on disk, now or from before. */
  public CompletableFuture<Void> add(Report report) {
    var pending = new Pending(report, new CompletableFuture<>());
    queue.add(pending);
    storing.request();
    return pending.done();
  }

  private void storeAll() {
    while (!queue.isEmpty()) {
      List<Pending> batch = new ArrayList<>();
      int counters = 0;
      while (!queue.isEmpty() && counters < COUNTERS_IN_COMMIT) {
        Pending next = queue.remove();
        batch.add(next);
        counters += next.report().size();
      }
      batch.sort(Comparator.comparingLong(pending -> pending.report().device()));
      try {
        var namings = batch.stream().map(pending -> names.admit(pending.report())).toList();
        meters.add(transactions.write(() -> store(batch, namings)));
        batch.forEach(pending -> pending.done().complete(null));
      } catch (RuntimeException e) {
        batch.forEach(pending -> pending.done().completeExceptionally(e));
      }
    }
  }

  private Sums store(List<Pending> batch, List<UnaryOperator<String>> namings) {
    long now = Instant.now().getEpochSecond();
    var sums = new Sums();
    for (int i = 0; i < batch.size(); i++) {
      Report report = batch.get(i).report();
      if (tables.advance(report, now)) {
        sums.add(report, namings.get(i), now);
      }
    }
    tables.add(sums, now);
    return sums;
  }

  @Override
  public void close() {
    Threads.finish(thread);
  }
}

package pass.controller.southbound;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import org.springframework.stereotype.Component;
import pass.controller.alerts.Alert;
import pass.controller.alerts.AlertStore;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Frame;
import pass.controller.protocol.SealedFrame;
import pass.controller.threads.Threads;

/** Opens frames of alerts off the event loops, and takes them to the store. */
@Component
final class AlertIntake implements AutoCloseable {
  private static final int THREADS = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

  /** Of JSON that is parsed and not yet stored, which takes several times as much memory. */
  private static final int OPEN_BYTES = 4 << 20;

  /** Of the frames that are read but not yet stored. Beyond it, agents' spools do the waiting. */
  private final Budget budget = new Budget(64 << 20);

  private final Semaphore openBytes = new Semaphore(OPEN_BYTES, true);
  private final ExecutorService threads = Threads.pool("alert-intake", THREADS);
  private final AlertStore store;
  private final Follower follower;
  private final Meters meters;

  AlertIntake(AlertStore store, Follower follower, Meters meters) {
    this.store = store;
    this.follower = follower;
    this.meters = meters;
    meters.watch(budget);
  }

  Budget budget() {
    return budget;
  }

  long stored(String device, String spool) {
    return store.stored(device, spool);
  }

  /** Gives, once all are durable, the last number of each frame. */
  CompletableFuture<List<Long>> store(String device, String spool, List<SealedFrame> frames) {
    return CompletableFuture.completedFuture(frames)
        .thenComposeAsync(due -> openAndStore(device, spool, due), threads);
  }

  private CompletableFuture<List<Long>> openAndStore(
      String device, String spool, List<SealedFrame> sealed) {
    List<Frame> frames = sealed.stream().map(SealedFrame::open).toList();
    int bytes = Math.min(OPEN_BYTES, frames.stream().mapToInt(f -> f.body().length()).sum());
    openBytes.acquireUninterruptibly(bytes);
    return CompletableFuture.completedFuture(frames)
        .thenCompose(open -> storeOpen(device, spool, open))
        .whenComplete((numbers, failure) -> openBytes.release(bytes));
  }

  private CompletableFuture<List<Long>> storeOpen(String device, String spool, List<Frame> frames) {
    Placements placements = follower.mirror().placements();
    List<Alert> alerts = new ArrayList<>();
    List<Long> lastNumbers = new ArrayList<>();
    long last = 0;
    for (Frame frame : frames) {
      for (Bodies.Alert alert : frame.as(Bodies.Alerts.class).alerts()) {
        long tenant = alert.tenant() == null ? Item.OPERATOR : alert.tenant();
        if (!placements.isOn(tenant, device)) {
          meters.unplaced();
          tenant = Item.OPERATOR;
        }
        alerts.add(new Alert(alert.number(), tenant, alert.event()));
        last = alert.number();
      }
      lastNumbers.add(last);
    }
    int count = alerts.size();
    return store
        .add(device, spool, alerts)
        .thenApply(
            stored -> {
              meters.acknowledged(count);
              return lastNumbers;
            });
  }

  @Override
  public void close() {
    Threads.finish(threads);
  }
}

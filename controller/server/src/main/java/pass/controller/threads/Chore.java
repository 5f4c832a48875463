package pass.controller.threads;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work of which one run serves all who asked before it began. */
@SuppressWarnings("FutureReturnValueIgnored") // Failures are logged here.
public final class Chore {
  private static final Logger log = LoggerFactory.getLogger(Chore.class);

  private final String what;
  private final ScheduledExecutorService thread;
  private final Duration delay;
  private final Runnable work;
  private @Nullable CompletableFuture<Void> next;

  /** {@code what} completes "cannot", for the log. A {@code delay} lets more requests gather. */
  public Chore(String what, ScheduledExecutorService thread, Duration delay, Runnable work) {
    this.what = what;
    this.thread = thread;
    this.delay = delay;
    this.work = work;
  }

  public void request() {
    nextRun();
  }

  /** Returns once a run that began after this call has ended, well or not. */
  public void await() {
    nextRun().join();
  }

  public void repeat(Duration period) {
    thread.scheduleWithFixedDelay(
        this::request, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
  }

  private synchronized CompletableFuture<Void> nextRun() {
    if (next == null) {
      var done = new CompletableFuture<Void>();
      try {
        thread.schedule(() -> run(done), delay.toMillis(), TimeUnit.MILLISECONDS);
      } catch (RejectedExecutionException shuttingDown) {
        return CompletableFuture.completedFuture(null);
      }
      next = done;
    }
    return next;
  }

  private void run(CompletableFuture<Void> done) {
    synchronized (this) {
      next = null;
    }
    try {
      work.run();
    } catch (RuntimeException e) {
      log.warn("cannot {}: {}", what, e.toString());
    } finally {
      done.complete(null);
    }
  }
}

package pass.controller.whatif;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import pass.controller.web.Problem;

/** Runs start in the order in which they came. Since a tenant has only one, tenants take turns. */
final class Turns {
  // For what a run does before and after its engine.
  private static final Duration MARGIN = Duration.ofSeconds(30);

  private final Semaphore runs;
  private final Duration patience;

  Turns(int runs, Duration patience) {
    this.runs = new Semaphore(runs, true);
    this.patience = patience;
  }

  /** With less patience, one tenant whose runs all reach their limit could keep the rest out. */
  static Turns outlasting(int runs, Duration longestRun) {
    return new Turns(runs, longestRun.plus(MARGIN));
  }

  <T> T take(Supplier<T> run) {
    try {
      if (!runs.tryAcquire(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new Problem(
            HttpStatus.SERVICE_UNAVAILABLE, "too many what-ifs are running; try again");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "the controller is stopping");
    }
    try {
      return run.get();
    } finally {
      runs.release();
    }
  }
}

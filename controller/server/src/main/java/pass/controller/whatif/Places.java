package pass.controller.whatif;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import pass.controller.web.Problem;

/**
 * A tenant holds a place from the start of its upload to its reply, and never two. Those that have
 * uploaded run in the order in which they came, so under load the tenants take turns.
 */
final class Places {
  interface Place extends AutoCloseable {
    @Override
    void close();
  }

  private final Set<Long> holders = new HashSet<>();
  private final int places;
  private final Semaphore runs;
  private final Duration patience;

  Places(int places, int runs, Duration patience) {
    this.places = places;
    this.runs = new Semaphore(runs, true);
    this.patience = patience;
  }

  synchronized Place take(long tenant) {
    if (holders.contains(tenant)) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS, "a tenant may have one what-if at a time; wait for it");
    } else if (holders.size() == places) {
      throw busy();
    }
    holders.add(tenant);
    return () -> leave(tenant);
  }

  /** For the holder of a place. */
  <T> T inTurn(Supplier<T> run) {
    try {
      if (!runs.tryAcquire(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        throw busy();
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

  private synchronized void leave(long tenant) {
    holders.remove(tenant);
  }

  private static Problem busy() {
    return new Problem(HttpStatus.SERVICE_UNAVAILABLE, "too many what-ifs are running; try again");
  }
}

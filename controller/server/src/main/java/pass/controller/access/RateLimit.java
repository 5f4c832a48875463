package pass.controller.access;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.springframework.http.HttpStatus;
import pass.controller.web.Problem;

/** Keeps one tenant from taking the controller for itself. The operator has no limit. */
final class RateLimit {
  static final int BURST_SECONDS = 5;
  static final int MOST_AT_ONCE = 64;

  private static final class Bucket {
    double left;
    long filled;
    int running;
  }

  private final Map<Long, Bucket> buckets = new HashMap<>();
  private final int perSecond;
  private final LongSupplier nanoseconds;

  RateLimit(int perSecond, LongSupplier nanoseconds) {
    this.perSecond = perSecond;
    this.nanoseconds = nanoseconds;
  }

  synchronized void admit(long tenant) {
    if (tenant == 0 || perSecond <= 0) {
      return;
    }
    long now = nanoseconds.getAsLong();
    double full = (double) perSecond * BURST_SECONDS;
    Bucket bucket = buckets.get(tenant);
    if (bucket == null) {
      bucket = new Bucket();
      bucket.left = full;
      buckets.put(tenant, bucket);
    } else {
      bucket.left = Math.min(full, bucket.left + (now - bucket.filled) / 1e9 * perSecond);
    }
    bucket.filled = now;
    if (bucket.left < 1 || bucket.running == MOST_AT_ONCE) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS,
          "a tenant may make %d requests a second, and %d at once"
              .formatted(perSecond, MOST_AT_ONCE));
    }
    bucket.left--;
    bucket.running++;
  }

  synchronized void leave(long tenant) {
    Bucket bucket = buckets.get(tenant);
    if (bucket != null) {
      bucket.running--;
    }
  }
}

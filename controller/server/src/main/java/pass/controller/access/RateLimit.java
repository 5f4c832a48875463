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

  // Of the web server's 700 threads. Once they are crowded, the rest are for tenants that have few,
  // and the last for the operator.
  static final int CROWDED = 512;
  static final int MOST_OF_ALL = 640;
  static final int FEW = 4;

  private static final class Bucket {
    double left;
    long filled;
    int running;
  }

  private final Map<Long, Bucket> buckets = new HashMap<>();
  private final int perSecond;
  private final LongSupplier nanoseconds;
  private int running;

  RateLimit(int perSecond, LongSupplier nanoseconds) {
    this.perSecond = perSecond;
    this.nanoseconds = nanoseconds;
  }

  synchronized void admit(long tenant) {
    if (tenant == 0) {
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
    if (perSecond > 0 && bucket.left < 1) {
      throw tooMany("a tenant may make %d requests a second".formatted(perSecond));
    } else if (bucket.running == MOST_AT_ONCE) {
      throw tooMany("a tenant may make %d requests at once".formatted(MOST_AT_ONCE));
    } else if (running >= (bucket.running < FEW ? MOST_OF_ALL : CROWDED)) {
      throw tooMany("this controller has too many requests at once; try again");
    }
    bucket.left--;
    bucket.running++;
    running++;
  }

  synchronized void leave(long tenant) {
    Bucket bucket = buckets.get(tenant);
    if (bucket != null) {
      bucket.running--;
      running--;
    }
  }

  private static Problem tooMany(String why) {
    return new Problem(HttpStatus.TOO_MANY_REQUESTS, why);
  }
}

package pass.controller.store;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * The time by which stored data grows old. What is deleted cannot be brought back, so a large step
 * forwards is believed only once it has stood for a day.
 */
@Component
public final class RetentionClock {
  private static final Logger log = LoggerFactory.getLogger(RetentionClock.class);
  private static final Duration LARGE_STEP = Duration.ofHours(1);
  private static final Duration DOUBT = Duration.ofDays(1);

  private final InstantSource wall;
  private final LongSupplier nanos;
  private Instant believed;
  private long believedAt;
  private @Nullable Instant doubtedSince;

  public RetentionClock() {
    this(InstantSource.system(), System::nanoTime);
  }

  RetentionClock(InstantSource wall, LongSupplier nanos) {
    this.wall = wall;
    this.nanos = nanos;
    believed = wall.instant();
    believedAt = nanos.getAsLong();
  }

  public synchronized Instant now() {
    Instant shown = wall.instant();
    long at = nanos.getAsLong();
    Instant steady = believed.plusNanos(at - believedAt);
    if (shown.isAfter(steady.plus(LARGE_STEP))) {
      if (doubtedSince == null) {
        log.warn(
            "the clock has jumped from {} to {}; retention ignores that for a day", steady, shown);
        doubtedSince = steady;
      }
      if (steady.isBefore(doubtedSince.plus(DOUBT))) {
        return steady;
      }
    }
    doubtedSince = null;
    believed = shown;
    believedAt = at;
    return shown;
  }
}

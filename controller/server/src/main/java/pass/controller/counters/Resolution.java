package pass.controller.counters;

import java.time.Duration;

/** The steps in which history is kept, and for how long. */
enum Resolution {
  FINE(Duration.ofSeconds(10), Duration.ofHours(1)),
  COARSE(Duration.ofMinutes(15), Duration.ofDays(7));

  final long step;
  final long kept;

  Resolution(Duration step, Duration kept) {
    this.step = step.toSeconds();
    this.kept = kept.toSeconds();
  }

  static Resolution covering(long seconds) {
    return seconds <= FINE.kept ? FINE : COARSE;
  }

  long startOf(long time) {
    return time - Math.floorMod(time, step);
  }
}

package pass.controller.alerts;

import java.time.Instant;
import java.util.List;

/** Alerts counted in steps of {@code step} seconds, oldest first. An empty step is left out. */
record Histogram(long step, List<Bar> steps) {
  static final int MOST_STEPS = 2000;
  static final long LONGEST_STEP = 366 * 86_400;

  record Bar(Instant time, long allowed, long blocked) {}
}

package pass.controller.counters;

import java.util.function.LongPredicate;
import pass.controller.protocol.Bodies;

/**
 * One {@code deltas} of a device.
 *
 * @param isPlaced whether the tenant of a uid is on that device
 */
public record Report(long device, String spool, Bodies.Deltas deltas, LongPredicate isPlaced) {
  int size() {
    return 1 + deltas.counters().stream().mapToInt(row -> row.add().size()).sum();
  }
}

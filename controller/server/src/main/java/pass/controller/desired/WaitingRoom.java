package pass.controller.desired;

import java.util.HashMap;
import java.util.Map;

/**
 * Bounds the requests that wait, since each takes a thread of the web server. Once half of the
 * places are taken, the rest are for spaces that have few, so a handful cannot shut out all others.
 */
final class WaitingRoom {
  private static final int PLACES = 256;
  private static final int FEW = 2;

  private final Map<Long, Integer> taken = new HashMap<>();
  private int total;

  synchronized boolean enter(long tenant) {
    if (total >= (taken.getOrDefault(tenant, 0) < FEW ? PLACES : PLACES / 2)) {
      return false;
    }
    total++;
    taken.merge(tenant, 1, Integer::sum);
    return true;
  }

  synchronized void leave(long tenant) {
    total--;
    taken.computeIfPresent(tenant, (uid, count) -> count == 1 ? null : count - 1);
  }
}

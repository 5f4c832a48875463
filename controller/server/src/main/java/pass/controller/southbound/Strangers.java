package pass.controller.southbound;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/** Counts the connections that have not yet shown a device's certificate. */
final class Strangers {
  private final int mostInAll;
  private final int mostFromOneAddress;
  private final Map<InetAddress, Integer> byAddress = new HashMap<>();
  private int all;

  Strangers(int mostInAll, int mostFromOneAddress) {
    this.mostInAll = mostInAll;
    this.mostFromOneAddress = mostFromOneAddress;
  }

  synchronized boolean enter(InetAddress address) {
    if (all >= mostInAll || byAddress.getOrDefault(address, 0) >= mostFromOneAddress) {
      return false;
    }
    all++;
    byAddress.merge(address, 1, Integer::sum);
    return true;
  }

  synchronized void leave(InetAddress address) {
    all--;
    byAddress.computeIfPresent(address, (key, count) -> count == 1 ? null : count - 1);
  }
}

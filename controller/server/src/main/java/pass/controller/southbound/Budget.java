package pass.controller.southbound;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** Bytes that sessions borrow in turn, without blocking a thread. */
final class Budget {
  private record Claim(int bytes, Runnable granted) {}

  private final Queue<Claim> waiting = new ArrayDeque<>();
  private long left;

  Budget(long bytes) {
    left = bytes;
  }

  synchronized long left() {
    return left;
  }

  /** If there is no room now, the bytes are taken later, and then {@code granted} runs. */
  synchronized boolean take(int bytes, Runnable granted) {
    if (left > 0 && waiting.isEmpty()) {
      left -= bytes;
      return true;
    }
    waiting.add(new Claim(bytes, granted));
    return false;
  }

  void giveBack(int bytes) {
    List<Claim> served = new ArrayList<>();
    synchronized (this) {
      left += bytes;
      while (left > 0 && !waiting.isEmpty()) {
        Claim claim = waiting.remove();
        left -= claim.bytes();
        served.add(claim);
      }
    }
    served.forEach(claim -> claim.granted().run());
  }
}

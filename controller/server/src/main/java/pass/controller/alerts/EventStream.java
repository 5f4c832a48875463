package pass.controller.alerts;

import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Writes alerts as server-sent events. It reads them from the table at its reader's pace, so a slow
 * reader has nothing queued for it, and a resumed stream is like any other.
 */
record EventStream(Queries queries, News news, long tenant, Where where, Writer out) {
  private static final long HEARTBEAT = Duration.ofSeconds(3).toNanos();

  /** A narrow filter far behind looks at this many ids in one query. */
  private static final long MOST_SPAN = 100_000;

  /** Starts after the id {@code position}. {@code isAllowed} is asked before each later write. */
  void follow(long position, BooleanSupplier isRunning, BooleanSupplier isAllowed)
      throws IOException, InterruptedException {
    long markedAt = mark(position);
    long toldRemoved = 0;
    while (isRunning.getAsBoolean()) {
      long upTo = Math.min(news.await(tenant, position), position + MOST_SPAN);
      if (upTo > position) {
        Slice page = queries.asStored(where, position, upTo, Queries.PAGE);
        long removed = queries.removedId(tenant);
        if (!isAllowed.getAsBoolean()) {
          return;
        }
        if (removed > Math.max(position, toldRemoved)) {
          out.write("event: gap\ndata: {\"after\":" + position + ",\"upTo\":" + removed + "}\n\n");
          toldRemoved = removed;
        }
        for (Found alert : page.alerts()) {
          out.write("id: " + alert.id() + "\ndata: " + alert.json() + "\n\n");
        }
        out.flush();
        position = page.isFull() ? page.last().id() : upTo;
      }
      if (System.nanoTime() - markedAt > HEARTBEAT) {
        if (!isAllowed.getAsBoolean()) {
          return;
        }
        markedAt = mark(position);
      }
    }
  }

  /** An id without data: a client that has had no alert yet can still resume from here. */
  private long mark(long position) throws IOException {
    out.write("id: " + position + "\n\n");
    out.flush();
    return System.nanoTime();
  }
}

package pass.controller.alerts;

import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Writes alerts as server-sent events. It reads them from the table at its reader's pace, so a slow
 * reader has nothing queued for it, and a resumed stream is like any other.
 */
record EventStream(Queries queries, News news, long tenant, Where where, Writer out) {
  private static final long HEARTBEAT = Duration.ofSeconds(5).toNanos();

  /** A narrow filter far behind looks at this many ids in one query. */
  private static final long MOST_SPAN = 100_000;

  /** Starts after the id {@code position}, and ends when the reader may not go on, or has gone. */
  void follow(long position, BooleanSupplier mayGoOn) throws IOException, InterruptedException {
    long wroteAt = mark(position);
    while (mayGoOn.getAsBoolean()) {
      long upTo = Math.min(news.await(tenant, position), position + MOST_SPAN);
      if (upTo > position) {
        List<Found> page = queries.asStored(where, position, upTo, Queries.PAGE);
        long removed = queries.removedId(tenant);
        if (!mayGoOn.getAsBoolean()) {
          return;
        }
        long end = page.size() < Queries.PAGE ? upTo : page.get(Queries.PAGE - 1).id();
        if (removed > position) {
          out.write("event: gap\ndata: {\"after\":%d}\n\n".formatted(position));
        }
        for (Found alert : page) {
          out.write("id: " + alert.id() + "\ndata: " + alert.json() + "\n\n");
        }
        out.flush();
        position = end;
      }
      if (System.nanoTime() - wroteAt > HEARTBEAT) {
        wroteAt = mark(position);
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

package pass.controller.southbound;

import io.netty.channel.Channel;
import java.util.Comparator;
import java.util.concurrent.Executor;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import pass.controller.threads.Threads;

/**
 * Does the arithmetic of TLS handshakes off the event loops, so that a crowd holds up no policy.
 *
 * <p>Served in turn, a crowd too large for the deadline would all get halfway, time out, and come
 * again. So a handshake that has begun goes first, and then the newest, which has most time left.
 */
final class Handshakes implements AutoCloseable {
  private record Step(long number, long arrival, Runnable work) implements Runnable {
    @Override
    public void run() {
      work.run();
    }
  }

  private static final Comparator<Step> URGENCY =
      Comparator.comparingLong(Step::number).thenComparingLong(Step::arrival);

  private final AtomicLong arrivals = new AtomicLong();
  private final ThreadPoolExecutor pool;

  Handshakes(int threads) {
    var queue =
        new PriorityBlockingQueue<Runnable>(16, (a, b) -> URGENCY.compare((Step) b, (Step) a));
    pool =
        new ThreadPoolExecutor(
            threads, threads, 0, TimeUnit.SECONDS, queue, Threads.named("handshake"));
  }

  /** What is still queued when the channel closes is dropped. */
  Executor executorFor(Channel channel) {
    long arrival = arrivals.incrementAndGet();
    var steps = new AtomicLong();
    channel
        .closeFuture()
        .addListener(
            closed -> pool.getQueue().removeIf(step -> ((Step) step).arrival() == arrival));
    return work -> pool.execute(new Step(steps.incrementAndGet(), arrival, work));
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}

package pass.controller.threads;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Named threads that do not keep the process alive. */
public final class Threads {
  private static final long PATIENCE_SECONDS = 5;

  private Threads() {}

  public static ExecutorService pool(String name, int size) {
    return Executors.newFixedThreadPool(size, named(name));
  }

  public static ScheduledExecutorService single(String name) {
    return Executors.newSingleThreadScheduledExecutor(named(name));
  }

  public static ThreadFactory named(String name) {
    var factory = new CustomizableThreadFactory(name + "-");
    factory.setDaemon(true);
    return factory;
  }

  /** Gives the work that is queued a few seconds to end. */
  public static void finish(ExecutorService threads) {
    threads.shutdown();
    try {
      threads.awaitTermination(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    threads.shutdownNow();
  }
}

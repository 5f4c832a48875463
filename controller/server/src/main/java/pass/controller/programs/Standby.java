package pass.controller.programs;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one process started and waiting for its input, since the start takes longer than the job.
 */
final class Standby implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Standby.class);

  // By then the change that took the last one is on its way, and does not lose the core.
  private static final Duration PAUSE = Duration.ofMillis(10);

  private final ScheduledThreadPoolExecutor starter = new ScheduledThreadPoolExecutor(1);
  private final AtomicReference<@Nullable Process> waiting = new AtomicReference<>();
  private final ProcessBuilder command;

  Standby(ProcessBuilder command) {
    this.command = command;
  }

  Process take() throws IOException {
    Process ready = waiting.getAndSet(null);
    var unused = starter.schedule(this::refill, PAUSE.toMillis(), TimeUnit.MILLISECONDS);
    return ready != null && ready.isAlive() ? ready : command.start();
  }

  private void refill() {
    try {
      if (waiting.get() == null) {
        waiting.set(command.start());
      }
    } catch (IOException e) {
      log.warn(e.getMessage());
    }
  }

  @Override
  public void close() {
    starter.execute(() -> Optional.ofNullable(waiting.getAndSet(null)).ifPresent(Process::destroy));
    starter.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    starter.shutdown();
  }
}

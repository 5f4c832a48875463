package pass.controller.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Processes of {@code pass-agent compile --stream}, kept since a start takes longer than a job. */
final class Compilers implements AutoCloseable {
  // A process that has had more than this holds its memory, and is not kept.
  private static final int MOST_KEPT_BYTES = 256 << 10;

  private final ScheduledThreadPoolExecutor timeouts = new ScheduledThreadPoolExecutor(1);
  private final Deque<Process> idle = new ConcurrentLinkedDeque<>();
  private final ProcessBuilder command;

  Compilers(ProcessBuilder command) {
    this.command = command.redirectError(ProcessBuilder.Redirect.INHERIT);
    timeouts.setRemoveOnCancelPolicy(true);
  }

  /** The document is JSON, so it holds no zero byte. */
  Programs.Compiled compile(byte[] document, Duration timeout)
      throws IOException, TimeoutException {
    Process process = take();
    // Whoever sets this first, the reply or the clock, decides. Future.cancel cannot tell, since it
    // also succeeds while the task runs.
    var isDecided = new AtomicBoolean();
    Runnable expire =
        () -> {
          if (!isDecided.getAndSet(true)) {
            process.destroyForcibly();
          }
        };
    Future<?> clock = timeouts.schedule(expire, timeout.toMillis(), TimeUnit.MILLISECONDS);
    boolean isKept = false;
    try {
      OutputStream input = process.getOutputStream();
      input.write(document);
      input.write(0);
      input.flush();
      String[] parts = readReply(process.getInputStream()).split("\0", -1);
      isKept = !isDecided.getAndSet(true) && document.length + parts[0].length() <= MOST_KEPT_BYTES;
      return new Programs.Compiled(parts[0], parts[1]);
    } catch (IOException e) {
      if (isDecided.getAndSet(true)) {
        throw new TimeoutException();
      }
      throw e;
    } finally {
      clock.cancel(false);
      if (isKept) {
        idle.push(process);
      } else {
        process.destroyForcibly();
      }
    }
  }

  private Process take() throws IOException {
    for (Process process = idle.poll(); process != null; process = idle.poll()) {
      if (process.isAlive()) {
        return process;
      }
    }
    return command.start();
  }

  /** Up to the second zero byte, which is the last until another document is sent. */
  private static String readReply(InputStream output) throws IOException {
    var reply = new ByteArrayOutputStream();
    byte[] buffer = new byte[8192];
    for (int zeros = 0; zeros < 2; ) {
      int count = output.read(buffer);
      if (count < 0 || reply.size() > Programs.MOST_OUTPUT) {
        throw new EOFException("pass-agent has ended, or prints too much");
      }
      for (int i = 0; i < count; i++) {
        zeros += buffer[i] == 0 ? 1 : 0;
      }
      reply.write(buffer, 0, count);
    }
    return reply.toString(UTF_8);
  }

  @Override
  public void close() {
    timeouts.shutdownNow();
    idle.forEach(Process::destroy);
  }
}

package pass.controller.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process that is not trusted, and is spoken with in lines. Its time and memory are watched from
 * here, where it cannot interfere. Start and close it on one thread: it may end with that thread.
 */
public final class Dialogue implements AutoCloseable {
  /** Those of wall time, resident memory, and the length of a line. */
  public record Limits(Duration time, long memoryBytes, int lineBytes) {}

  /** Why it has ended early. */
  public enum End {
    TIME,
    CPU_TIME,
    MEMORY,
    OUTPUT,
    FAULT
  }

  private static final int LOOK_EVERY_MILLIS = 25;
  private static final int KILLED_BY_SIGXCPU = 128 + 24;
  private static final int MOST_LAST_WORDS = 2000;

  private final Process process;
  private final Limits limits;
  private volatile @Nullable End breach;
  private String lastWords = "";

  Dialogue(Process process, Limits limits, Executor watchers) {
    this.process = process;
    this.limits = limits;
    watchers.execute(this::watch);
  }

  /** It is flushed before each {@link #readLine}. */
  public OutputStream input() {
    return process.getOutputStream();
  }

  public String readLine() throws IOException {
    input().flush();
    InputStream output = process.getInputStream();
    var line = new ByteArrayOutputStream();
    for (int next = output.read(); next != '\n'; next = output.read()) {
      if (next >= 0 && line.size() == limits.lineBytes()) {
        kill(End.OUTPUT);
      }
      if (next < 0 || breach != null) {
        throw new EOFException();
      }
      line.write(next);
    }
    // A whole run can fit between two of the watcher's looks.
    if (peakMemory() > limits.memoryBytes()) {
      kill(End.MEMORY);
      throw new EOFException();
    }
    return line.toString(UTF_8);
  }

  /** For one that is told nothing and prints nothing: waits until it has ended. */
  public boolean succeeds() throws IOException {
    Stream<String> lines = process.errorReader(UTF_8).lines();
    lastWords = lines.reduce("", (kept, next) -> kept.startsWith("error: ") ? kept : next);
    return process.onExit().join().exitValue() == 0;
  }

  /** After reading or writing has failed, or it has not succeeded. */
  public End end() throws IOException {
    int status = process.onExit().join().exitValue();
    lastWords += new String(process.getErrorStream().readNBytes(MOST_LAST_WORDS), UTF_8).strip();
    if (breach != null) {
      return breach;
    } else if (status == KILLED_BY_SIGXCPU) {
      return End.CPU_TIME;
    }
    // What the engine says when it meets the cap on its address space between two looks.
    return lastWords.matches("(?s).*(memory allocation of|arena of \\d+ bytes is full).*")
        ? End.MEMORY
        : End.FAULT;
  }

  /** The start of its standard error, once {@link #end} has been asked. */
  public String lastWords() {
    return lastWords;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private void watch() {
    long deadline = System.nanoTime() + limits.time().toNanos();
    try {
      while (!process.waitFor(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS)) {
        if (System.nanoTime() - deadline > 0) {
          kill(End.TIME);
        } else if (peakMemory() > limits.memoryBytes()) {
          kill(End.MEMORY);
        }
      }
    } catch (InterruptedException stopping) {
      kill(End.FAULT);
    }
  }

  // Through the handle, which leaves the pipes for their reader to finish.
  private void kill(End why) {
    if (breach == null) {
      breach = why;
    }
    process.toHandle().destroyForcibly();
  }

  private long peakMemory() {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
          .filter(line -> line.startsWith("VmHWM:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException ended) {
      return 0;
    }
  }
}

package pass.controller.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import pass.controller.settings.Flags;
import pass.controller.web.Problem;

/** Runs pass-agent and pass-engine, which alone understand policies and rules. */
@Component
public final class Programs implements AutoCloseable {
  /** How a run ended, and what it printed. */
  public record Result(int status, String out, String err) {}

  /** The tables, which are empty if the report has errors. */
  public record Compiled(String tables, String report) {}

  private interface Job<T> {
    T run() throws IOException, InterruptedException, ExecutionException, TimeoutException;
  }

  private static final int PIPE_BYTES = 4096;
  static final int MOST_OUTPUT = 256 << 20;
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  // Apart, so that a policy never queues behind a rule set.
  private final Semaphore agents = new Semaphore(Math.max(8, 2 * CORES), true);
  private final Semaphore engines = new Semaphore(Math.max(4, CORES), true);
  private final Semaphore traces = new Semaphore(Math.max(4, CORES), true);
  private final ExecutorService pipes = Executors.newCachedThreadPool();
  private final Compilers compilers;
  private final Path agent;
  private final Path engine;
  private final Path cache;

  Programs(Flags flags) {
    engine = find("pass-engine", flags.engine, "--engine");
    cache = flags.data.resolve("cache").toAbsolutePath();
    agent = find("pass-agent", flags.agent, "--agent");
    compilers = new Compilers(command(agent, List.of("compile", "--stream")));
  }

  /** {@code pass-agent compile --json} of a policy document. */
  public Compiled compile(byte[] document, Duration timeout) {
    return run(agents, timeout, () -> compilers.compile(document, timeout));
  }

  public Result engine(List<String> arguments, byte[] input, Duration timeout) {
    return run(
        engines, timeout, () -> converse(command(engine, arguments).start(), input, timeout));
  }

  /** {@code pass-agent trace --json} of a policy document. */
  public Result trace(byte[] document, String flow, Duration timeout) {
    ProcessBuilder command = command(agent, List.of("trace", "-", "--json", "--flow", flow));
    return run(traces, timeout, () -> converse(command.start(), document, timeout));
  }

  /** With an engine. How many there may be at once is the caller's to decide. */
  public Dialogue dialogue(List<String> arguments, Dialogue.Limits limits) throws IOException {
    return new Dialogue(command(engine, arguments).start(), limits, pipes);
  }

  private ProcessBuilder command(Path program, List<String> arguments) {
    ProcessBuilder builder = new ProcessBuilder(program.toString());
    builder.command().addAll(arguments);
    builder.environment().clear(); // Ours may hold the database's password.
    builder.environment().put("PASS_CACHE_DIR", cache.toString());
    return builder;
  }

  private static <T> T run(Semaphore places, Duration timeout, Job<T> job) {
    try {
      if (!places.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "too many checks are running; try again");
      }
      try {
        return job.run();
      } finally {
        places.release();
      }
    } catch (TimeoutException e) {
      throw Problem.invalid(
          null, "checking this took over the limit of %d s".formatted(timeout.toSeconds()));
    } catch (IOException | ExecutionException e) {
      throw new IllegalStateException("a check could not be run", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "the controller is stopping");
    }
  }

  private Result converse(Process process, byte[] input, Duration timeout)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      if (input.length <= PIPE_BYTES) {
        feed(process, input);
      } else {
        pipes.execute(() -> feed(process, input));
      }
      Future<String> out = pipes.submit(() -> drain(process.getInputStream()));
      Future<String> err = pipes.submit(() -> drain(process.getErrorStream()));
      if (!process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new TimeoutException();
      }
      return new Result(process.exitValue(), out.get(), err.get());
    } finally {
      process.destroyForcibly();
    }
  }

  private static void feed(Process process, byte[] input) {
    try (OutputStream in = process.getOutputStream()) {
      in.write(input);
    } catch (IOException e) {
      // It has ended without reading all, and its status says why.
    }
  }

  private static String drain(InputStream pipe) throws IOException {
    try (pipe) {
      byte[] bytes = pipe.readNBytes(MOST_OUTPUT);
      if (bytes.length == MOST_OUTPUT) {
        throw new IOException("it prints too much");
      }
      return new String(bytes, UTF_8);
    }
  }

  private static Path find(String name, @Nullable Path given, String flag) {
    String path = System.getProperty("pass.bin", "") + ":" + System.getenv("PATH");
    Stream<Path> places =
        given != null
            ? Stream.of(given)
            : Arrays.stream(path.split(":"))
                .filter(directory -> !directory.isEmpty())
                .map(directory -> Path.of(directory, name));
    String where = given != null ? "at " + given : "beside pass-controller or on the PATH";
    return places
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "there is no %s %s; name it with %s".formatted(name, where, flag)))
        .toAbsolutePath();
  }

  @Override
  public void close() {
    compilers.close();
    pipes.shutdownNow();
  }
}

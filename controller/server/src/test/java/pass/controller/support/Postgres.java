package pass.controller.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Hashes;

/** A real PostgreSQL on loopback. Where none is installed, the test that asks is skipped. */
public final class Postgres {
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
  private static @Nullable Postgres shared;

  private final Path programs = findPrograms();
  private final Path home = Scratch.directory();
  private final int port = Scratch.freePort();
  private final String password = Hashes.randomHex(16);
  private int databases;
  private boolean isRunning;

  /** A server of the test's own, which it may stop. */
  public Postgres() {
    try {
      Files.writeString(home.resolve("password"), password);
      if (IS_ROOT) {
        var users = home.getFileSystem().getUserPrincipalLookupService();
        Files.setOwner(home, users.lookupPrincipalByName("nobody"));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    run(
        "initdb",
        "-D",
        "data",
        "-U",
        "pass",
        "-A",
        "password",
        "--pwfile=password",
        "-E",
        "UTF8",
        "--locale=C",
        "--no-sync");
    Scratch.atExit(this::stop);
    start();
  }

  public static synchronized Postgres shared() {
    if (shared == null) {
      shared = new Postgres();
    }
    return shared;
  }

  /** The JDBC URL of an empty database. */
  public synchronized String newDatabase() {
    String name = "test" + ++databases;
    try (Connection connection = DriverManager.getConnection(url("postgres"));
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE DATABASE " + name);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return url(name);
  }

  public synchronized void start() {
    String options = "-h 127.0.0.1 -p " + port + " -k '' -N 200";
    run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options);
    isRunning = true;
  }

  /** As a crash would. */
  public synchronized void stop() {
    if (isRunning) {
      run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate");
      isRunning = false;
    }
  }

  private String url(String name) {
    return "jdbc:postgresql://127.0.0.1:%d/%s?user=pass&password=%s"
        .formatted(port, name, password);
  }

  private void run(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (IS_ROOT) { // which PostgreSQL refuses to run as
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    try {
      Process process =
          new ProcessBuilder(command).directory(home.toFile()).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Path findPrograms() {
    File[] versions = new File("/usr/lib/postgresql").listFiles();
    Optional<Path> found =
        Arrays.stream(versions == null ? new File[0] : versions)
            .map(version -> version.toPath().resolve("bin"))
            .filter(bin -> Files.isExecutable(bin.resolve("initdb")))
            .max(Comparator.naturalOrder());
    assumeTrue(found.isPresent(), "PostgreSQL is not installed: run scripts/setup postgres");
    return found.orElseThrow();
  }
}

package pass.controller.rulesets;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;
import pass.controller.programs.Programs;
import pass.controller.settings.Flags;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Asks the engine about rules and datasets. It is told to open no file that a rule names. */
@Component
final class RuleChecker {
  private interface Check<T> {
    T in(Path folder) throws IOException;
  }

  private static final Duration SHARED_PATIENCE = Duration.ofMinutes(10);
  private static final Duration OWN_PATIENCE = Duration.ofMinutes(1);

  // A large set takes a core and much memory for seconds, so they take turns.
  private final Lock sharedTurn = new ReentrantLock(true);
  private final Programs programs;
  private final MeterRegistry meters;
  private final Path scratch;

  RuleChecker(Programs programs, Flags flags, MeterRegistry meters) throws IOException {
    this.programs = programs;
    this.meters = meters;
    scratch = flags.data.resolve("checks").toAbsolutePath();
    Files.createDirectories(scratch);
  }

  Checked checkShared(Content content, Map<String, String> variables) {
    sharedTurn.lock();
    try {
      return timer("shared").record(() -> checkInFolder(true, content, variables));
    } finally {
      sharedTurn.unlock();
    }
  }

  Checked checkOwn(Content content, Map<String, String> variables) {
    return timer("own").record(() -> checkInFolder(false, content, variables));
  }

  /** Removes what a crash has left. */
  void removeLeftovers(long before) {
    for (var folder : scratch.toFile().listFiles(file -> file.lastModified() < before)) {
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  private Timer timer(String kind) {
    return meters.timer("pass.rules.check", "kind", kind);
  }

  /** Refuses text that the engine cannot load. */
  long countValues(Dataset.Type type, byte[] text) {
    return inFolder(
        folder -> {
          Path values = Files.write(folder.resolve("values"), text);
          Path noRules = Files.createFile(folder.resolve("none.rules"));
          var arguments = new ArrayList<>(List.of("--no-cache", "-S", noRules.toString()));
          arguments.addAll(
              List.of("--set", "datasets.d.type=" + type, "--set", "datasets.d.load=" + values));
          JsonNode count =
              Json.parse(ask(arguments, OWN_PATIENCE, "datasets.d: " + values + ": "))
                  .at("/datasets/d");
          if (!count.isNumber()) {
            throw new IllegalStateException("this pass-engine knows no datasets: use a newer one");
          }
          return count.asLong();
        });
  }

  private Checked checkInFolder(boolean isShared, Content content, Map<String, String> variables) {
    return inFolder(
        folder -> {
          for (RuleFile file : content.files()) {
            Files.write(folder.resolve(file.name()), file.data());
          }
          Path config = Files.writeString(folder.resolve("variables"), config(variables));
          return new Checked(content, run(isShared, folder, config));
        });
  }

  private <T> T inFolder(Check<T> check) {
    try {
      Path folder = Files.createTempDirectory(scratch, null);
      try {
        return check.in(folder);
      } finally {
        FileSystemUtils.deleteRecursively(folder);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The engine's report. If there is none, its last words are the refusal, less {@code place}. */
  private String ask(List<String> about, Duration patience, String place) {
    var arguments = new ArrayList<>(List.of("-T", "--json", "-q", "--workers", "1"));
    arguments.addAll(List.of("--set", "datasets.rules.allow-files=no"));
    arguments.addAll(about);
    Programs.Result result = programs.engine(arguments, new byte[0], patience);
    if (result.status() > 2) {
      throw new IllegalStateException("pass-engine ended with status " + result.status());
    } else if (result.out().isEmpty()) {
      String why = result.err().strip().lines().reduce("", (earlier, last) -> last);
      throw Problem.invalid(null, why.replace(place, "").replaceFirst("^error: ", ""));
    }
    return result.out();
  }

  private List<RuleResult> run(boolean isShared, Path folder, Path config) {
    var arguments = new ArrayList<>(List.of("-c", config.toString(), "-S", folder.toString()));
    if (!isShared) {
      // Small sets compile at once, and would only push the large ones out.
      arguments.add("--no-cache");
    }
    String report = ask(arguments, isShared ? SHARED_PATIENCE : OWN_PATIENCE, folder + "/");
    List<RuleResult> results = EngineReport.read(report, folder + "/");
    if (isShared
        && results.stream()
            .anyMatch(rule -> rule.status().equals(RuleResult.LOADED) && rule.category() == null)) {
      throw new IllegalStateException("this pass-engine reports no categories: use a newer one");
    }
    return results;
  }

  /** Under these two keys, no name can be taken for a setting, such as one that names a file. */
  private static String config(Map<String, String> variables) {
    ObjectNode config = Json.object();
    variables.forEach(
        (name, value) ->
            config
                .withObjectProperty("vars")
                .withObjectProperty(name.contains("PORT") ? "port-groups" : "address-groups")
                .put(name, value));
    return Json.text(config);
  }
}

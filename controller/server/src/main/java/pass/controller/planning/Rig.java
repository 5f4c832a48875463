package pass.controller.planning;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pass.controller.programs.Dialogue;
import pass.controller.programs.Programs;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;

/** Runs the engine with one set of tables and rules, which lie in its folder. */
final class Rig {
  record Trial(Path capture, int workers) {}

  /** The time is that of all runs together, and the memory that of each. */
  record Allowance(Duration time, long memoryBytes) {}

  // Checksums are the network card's work, and a device has seen the start of every connection.
  private static final List<String> USUAL =
      List.of(
          "-q",
          "-k",
          "none",
          "--set",
          "stream.midstream=true",
          "--set",
          "datasets.rules.allow-files=no");

  private final Allowance allowance;
  private final Instant deadline;
  private final Programs programs;
  private final Path folder;
  private final List<String> rules;
  private JsonNode latest = Json.object();

  /** {@code rules} are the engine's arguments that name the tables and the rules. */
  Rig(Programs programs, Path folder, List<String> rules, Allowance allowance) throws IOException {
    this.allowance = allowance;
    deadline = Instant.now().plus(allowance.time);
    this.programs = programs;
    this.folder = folder;
    this.rules = rules;
    Path silent = Files.createDirectory(folder.resolve("silent"));
    Files.createSymbolicLink(silent.resolve("eve.json"), Path.of("/dev/null"));
  }

  Path newFile() throws IOException {
    return Files.createTempFile(folder, "capture", "");
  }

  Path store(InputStream capture) throws IOException {
    Path file = folder.resolve("capture");
    Files.copy(capture, file);
    return file;
  }

  /** The typical run of each trial. In rounds, so that all meet the same spells of noise. */
  Map<Trial, Sample> measure(List<Trial> trials, int runs) throws IOException {
    Map<Trial, List<Sample>> samples = new HashMap<>();
    for (int round = 0; round < runs; round++) {
      for (Trial trial : trials) {
        samples.computeIfAbsent(trial, none -> new ArrayList<>()).add(sample(trial));
      }
    }
    Map<Trial, Sample> typical = new HashMap<>();
    samples.forEach((trial, all) -> typical.put(trial, Sample.typical(all)));
    return typical;
  }

  /** A run of its own, since writing the records would count as a cost. */
  FlowLog flows(Path capture) throws IOException {
    Path eve = folder.resolve("eve.json");
    Files.deleteIfExists(eve);
    run(capture, 1, "-l", folder.toString(), "--set", "outputs.eve-log.types=flow");
    return FlowLog.read(eve);
  }

  /** The summary of the latest run. */
  JsonNode latest() {
    return latest;
  }

  private Sample sample(Trial trial) throws IOException {
    run(trial.capture, trial.workers, "-l", folder.resolve("silent").toString());
    Sample sample = Sample.of(latest);
    if (sample.counts().packets() == 0) {
      throw Problem.invalid(null, "the capture has no packet that can be inspected");
    }
    return sample;
  }

  private void run(Path capture, int workers, String... outputs) throws IOException {
    Path summary = folder.resolve("summary.json");
    List<String> arguments = new ArrayList<>(USUAL);
    arguments.addAll(rules);
    arguments.addAll(List.of("-r", capture.toString(), "--workers", String.valueOf(workers)));
    arguments.addAll(List.of("--summary-json", summary.toString()));
    arguments.addAll(List.of(outputs));
    Duration left = Duration.between(Instant.now(), deadline);
    var limits = new Dialogue.Limits(left, allowance.memoryBytes, 0);
    try (Dialogue engine = programs.dialogue(arguments, limits)) {
      if (!engine.succeeds()) {
        throw Problem.invalid(null, why(engine));
      }
    }
    latest = Json.parse(Files.readString(summary));
  }

  private String why(Dialogue engine) throws IOException {
    String limit = "this took over the limit of %s; try less traffic";
    return switch (engine.end()) {
      case TIME, CPU_TIME -> limit.formatted(allowance.time.toMinutes() + " minutes");
      case MEMORY -> limit.formatted((allowance.memoryBytes >> 30) + " GiB of memory");
      case OUTPUT, FAULT ->
          engine
              .lastWords()
              .lines()
              .filter(line -> line.startsWith("error: "))
              .findFirst()
              .orElseThrow(() -> new IllegalStateException("pass-engine: " + engine.lastWords()))
              .substring("error: ".length())
              .replace(folder + "/", "");
    };
  }
}

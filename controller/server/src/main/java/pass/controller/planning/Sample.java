package pass.controller.planning;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import pass.controller.simulation.Cost;
import pass.controller.simulation.Stage;
import tools.jackson.databind.JsonNode;

/**
 * One run of the engine.
 *
 * @param frames all that it read, like {@code bytes}
 * @param seconds by the clock, from opening the capture
 * @param stageSeconds of CPU
 */
record Sample(
    Counts counts, long frames, long bytes, double seconds, Map<Stage, Double> stageSeconds) {

  /** The engine times its stages by the clock, so they only say how to divide its CPU time. */
  static Sample of(JsonNode summary) {
    Map<Stage, Double> stages = new EnumMap<>(Stage.class);
    for (JsonNode worker : summary.required("workers")) {
      for (Stage stage : Stage.values()) {
        JsonNode seconds = worker.path("stage_seconds").path(stage.name().toLowerCase(Locale.ROOT));
        stages.merge(stage, seconds.asDouble(0), Double::sum);
      }
    }
    double scale = summary.required("cpu_seconds").asDouble() / Cost.of(stages::get).total();
    stages.replaceAll((stage, seconds) -> seconds * scale);
    JsonNode inspected = summary.path("inspected");
    if (!inspected.isObject()) {
      throw new IllegalStateException("this pass-engine counts no packet types: use a newer one");
    }
    return new Sample(
        Counts.named(name -> inspected.path(name).asDouble(0)),
        summary.required("packets").asLong(),
        summary.required("bytes").asLong(),
        summary.required("seconds").asDouble(),
        stages);
  }

  Cost cost() {
    return Cost.of(stageSeconds::get);
  }

  /** For each second of CPU. */
  double rate() {
    return counts.packets() / cost().total();
  }

  /** Of a run on one worker: it had to wait for a core. */
  boolean wasHeldUp() {
    return seconds > 1.2 * cost().total();
  }

  /** Whatever else runs on the machine can only slow a run, so the best of each time is kept. */
  Sample orBetter(Sample other) {
    Sample cheaper = cost().total() <= other.cost().total() ? this : other;
    return new Sample(
        counts, frames, bytes, Math.min(seconds, other.seconds), cheaper.stageSeconds);
  }
}

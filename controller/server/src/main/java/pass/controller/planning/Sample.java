package pass.controller.planning;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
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

  /**
   * The mean of the middle half of one capture's runs. A shared machine has fast and slow spells,
   * so the best runs of two captures may be of different spells, and could not be compared.
   */
  static Sample typical(List<Sample> runs) {
    List<Sample> byCost = middle(runs, run -> run.cost().total());
    Map<Stage, Double> stages = new EnumMap<>(Stage.class);
    for (Stage stage : Stage.values()) {
      stages.put(stage, mean(byCost, run -> run.cost().in(stage)));
    }
    double seconds = mean(middle(runs, Sample::seconds), Sample::seconds);
    Sample any = byCost.get(0);
    return new Sample(any.counts, any.frames, any.bytes, seconds, stages);
  }

  private static List<Sample> middle(List<Sample> runs, ToDoubleFunction<Sample> time) {
    int cut = (runs.size() + 1) / 4;
    List<Sample> sorted = runs.stream().sorted(Comparator.comparingDouble(time)).toList();
    return sorted.subList(cut, runs.size() - cut);
  }

  private static double mean(List<Sample> runs, ToDoubleFunction<Sample> time) {
    return runs.stream().mapToDouble(time).average().orElseThrow();
  }
}

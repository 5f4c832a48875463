package pass.controller.planning;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import pass.controller.simulation.Workload;
import pass.controller.traffic.Mix;

/** One calibration: the probes to fit the models by, and the mixes to judge them by. */
final class Calibrator {
  private record Trial(Mix mix, int workers) {}

  // Captures of large packets end early, or they would take gigabytes.
  private static final int MOST_BYTES_PER_PACKET = 500;

  private final Rig rig;
  private final Map<Mix, Path> captures = new LinkedHashMap<>();
  private final Map<Trial, Sample> best = new HashMap<>();

  Calibrator(Rig rig) {
    this.rig = rig;
  }

  Readings calibrate(Inspection inspection, int packets, int runs) throws IOException {
    List<Trial> trials = trials();
    for (Mix mix : trials.stream().map(Trial::mix).distinct().toList()) {
      captures.put(mix, rig.newFile());
      mix.write(captures.get(mix), packets, (long) packets * MOST_BYTES_PER_PACKET);
    }
    // In rounds, so that a noisy moment cannot spoil every run of one capture.
    for (int round = 0; round < runs; round++) {
      for (Trial trial : trials) {
        best.merge(trial, rig.run(captures.get(trial.mix), trial.workers), Sample::orBetter);
      }
    }
    Map<Term, Sample> probes = new EnumMap<>(Term.class);
    Map<Term, Double> sharings = new EnumMap<>(Term.class);
    for (Term term : Term.values()) {
      probes.put(term, alone(term.probe));
      sharings.put(term, sharing(term.probe));
    }
    var readings =
        new Readings(
            Instant.now(),
            inspection.fingerprint(),
            inspection.source(),
            rig.latest().requiredAt("/rules/loaded").asLong(),
            runs,
            probes,
            sharing(Mix.BULK),
            sharings,
            Mix.HELD_OUT.stream().map(mix -> new Readings.Named(mix.name(), alone(mix))).toList(),
            List.of());
    return readings.with(checks(readings));
  }

  private static List<Trial> trials() {
    return Stream.concat(
            Arrays.stream(Term.values()).map(term -> term.probe), Mix.HELD_OUT.stream())
        .flatMap(mix -> Stream.of(new Trial(mix, 1), new Trial(mix, Check.MOST_WORKERS)))
        .distinct()
        .toList();
  }

  /** The simulation knows a mix's counts and flows, but nothing of its times. */
  private List<Check> checks(Readings readings) throws IOException {
    List<Check> checks = new ArrayList<>();
    for (Mix mix : Mix.HELD_OUT) {
      Counts counts = alone(mix).counts();
      Workload workload =
          rig.flows(captures.get(mix)).priced(readings.prices(Model.FULLEST), counts);
      for (int workers = 1; workers <= Check.MOST_WORKERS; workers++) {
        Sample real = best.get(new Trial(mix, workers));
        checks.add(Check.of(mix.name(), workers, real, workload, readings.sharing(counts)));
      }
    }
    return checks;
  }

  private double sharing(Mix mix) {
    Sample shared = best.get(new Trial(mix, Check.MOST_WORKERS));
    return Math.max(1, shared.cost().total() / alone(mix).cost().total());
  }

  private Sample alone(Mix mix) {
    return best.get(new Trial(mix, 1));
  }
}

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
  // Captures of large packets end early, or they would take gigabytes.
  private static final int MOST_BYTES_PER_PACKET = 500;

  private final Rig rig;
  private final Map<Mix, Path> captures = new LinkedHashMap<>();
  private final Map<Rig.Trial, Sample> samples = new HashMap<>();

  Calibrator(Rig rig) {
    this.rig = rig;
  }

  Readings calibrate(Inspection inspection, int packets, int runs) throws IOException {
    List<Rig.Trial> trials = new ArrayList<>();
    for (Mix mix : mixes()) {
      captures.put(mix, rig.newFile());
      mix.write(captures.get(mix), packets, (long) packets * MOST_BYTES_PER_PACKET);
      trials.addAll(Check.trials(captures.get(mix)));
    }
    samples.putAll(rig.measure(trials, runs));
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

  private static List<Mix> mixes() {
    return Stream.concat(
            Arrays.stream(Term.values()).map(term -> term.probe), Mix.HELD_OUT.stream())
        .distinct()
        .toList();
  }

  /** The simulation has a mix's times on one worker, so that the prices' errors stay out of it. */
  private List<Check> checks(Readings readings) throws IOException {
    List<Check> checks = new ArrayList<>();
    for (Mix mix : Mix.HELD_OUT) {
      Workload workload =
          rig.flows(captures.get(mix)).measured(readings.prices(Model.FULLEST), alone(mix));
      double sharing = readings.sharing(alone(mix).counts());
      checks.addAll(Check.of(mix.name(), captures.get(mix), samples, workload, sharing));
    }
    return checks;
  }

  private double sharing(Mix mix) {
    return Math.max(1, on(Check.MOST_WORKERS, mix).cost().total() / alone(mix).cost().total());
  }

  private Sample alone(Mix mix) {
    return on(1, mix);
  }

  private Sample on(int workers, Mix mix) {
    return samples.get(new Rig.Trial(captures.get(mix), workers));
  }
}

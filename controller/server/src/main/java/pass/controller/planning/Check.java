package pass.controller.planning;

import io.swagger.v3.oas.annotations.media.Schema;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import pass.controller.simulation.Kind;
import pass.controller.simulation.Machine;
import pass.controller.simulation.Study;
import pass.controller.simulation.Workload;

/** The simulation against the engine on the same traffic, in packets a second by the clock. */
@Schema(name = "SimulationCheck")
record Check(String name, int workers, double measured, double simulated, double error) {
  /** The engine is run on two workers only where both can have a core. */
  static final int MOST_WORKERS = Math.min(2, Runtime.getRuntime().availableProcessors());

  // On a capture, the engine has two batches of 512 KiB in flight for each worker, and two more.
  private static final long BATCHES_BYTES = 1 << 20;
  private static final long SEED = 1;

  /** The one on a single worker comes first. */
  static List<Rig.Trial> trials(Path capture) {
    return IntStream.rangeClosed(1, MOST_WORKERS)
        .mapToObj(workers -> new Rig.Trial(capture, workers))
        .toList();
  }

  /** One for each of the {@link #trials} of a capture. */
  static List<Check> of(
      String name,
      Path capture,
      Map<Rig.Trial, Sample> samples,
      Workload workload,
      double sharing) {
    return trials(capture).stream()
        .map(trial -> of(name, trial.workers(), samples.get(trial), workload, sharing))
        .toList();
  }

  private static Check of(
      String name, int workers, Sample real, Workload workload, double sharing) {
    long buffer = BATCHES_BYTES * (workers + 1) / workers;
    double seconds =
        Study.seconds(workload, new Machine(Kind.CORES, workers, buffer, sharing), SEED);
    double packets = real.counts().packets();
    return new Check(
        name, workers, packets / real.seconds(), packets / seconds, real.seconds() / seconds - 1);
  }
}

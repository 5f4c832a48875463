package pass.controller.planning;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import pass.controller.simulation.Kind;
import pass.controller.simulation.Machine;
import pass.controller.simulation.Study;
import pass.controller.simulation.Workload;
import pass.controller.web.Problem;

/**
 * Simulated: how a device would do with more cores or cards.
 *
 * @param checks of the simulation against the engine: on the capture, or else the calibration's
 */
record ScaleOut(
    boolean simulated,
    String device,
    Kind kind,
    long seed,
    double load,
    String source,
    int flows,
    int jobs,
    List<Study.Series> series,
    Study.Gains gains,
    List<Check> checks,
    List<String> warnings) {

  static final int MOST_JOBS = 500_000;

  /** The engine's default for a receive ring. */
  private static final long BUFFER_BYTES = 4 << 20;

  /** What is asked. {@code speed} is that of a core or card, over that of the controller's core. */
  record Question(
      Basis basis, Kind kind, List<Integer> sizes, double speed, double load, int jobs, long seed) {

    ScaleOut of(FlowSizes distribution, int concurrent) {
      Workload workload = distribution.workload(prices(), jobs, concurrent, seed);
      // It has about as many jobs as were asked for, so it is not looped.
      Readings readings = basis.readings();
      return answer(
          "distribution", workload, readings.sharing(), 0, readings.checks(), basis.warnings());
    }

    ScaleOut of(Rig rig, Path capture) throws IOException {
      List<Rig.Trial> trials = Check.trials(capture);
      // One run first, for a quick refusal.
      rig.measure(trials.subList(0, 1), 1);
      requireAtMost(rig.latest().required("flows").asLong(), "flows");
      Map<Rig.Trial, Sample> samples = rig.measure(trials, basis.readings().runs());
      Sample alone = samples.get(trials.get(0));
      List<String> warnings = basis.warnings(alone, rig);
      Workload workload = rig.flows(capture).measured(prices(), alone);
      requireAtMost(workload.jobs(), "jobs");
      double sharing = basis.readings().sharing(alone.counts());
      List<Check> checks = Check.of("capture", capture, samples, workload, sharing);
      return answer("capture", workload, sharing, jobs, checks, warnings);
    }

    private ScaleOut answer(
        String source,
        Workload workload,
        double sharing,
        int leastJobs,
        List<Check> checks,
        List<String> notes) {
      Machine machine = new Machine(kind, 1, BUFFER_BYTES, sharing);
      Study study = Study.of(workload.atSpeed(speed), machine, sizes, load, leastJobs, seed);
      return new ScaleOut(
          true,
          basis.device().name(),
          kind,
          seed,
          load,
          source,
          workload.flows().size(),
          study.jobs(),
          study.series(),
          study.gains(),
          checks,
          notes);
    }

    private Prices prices() {
      return basis.readings().prices(Model.FULLEST);
    }

    private static void requireAtMost(long count, String what) {
      if (count > MOST_JOBS) {
        throw Problem.invalid(
            null,
            "the capture makes %d %s, and a simulation takes at most %d; send a part of it"
                .formatted(count, what, MOST_JOBS));
      }
    }
  }
}

package pass.controller.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.simulation.Workload.Flow;

/** Cases whose answers are known without a simulation. */
class SimulationTest {
  private static final int QUEUED_JOBS = 200_000;
  private static final long NO_LIMIT = 1L << 40;
  private static final int JOB = Workload.JOB_BYTES;

  private final SplittableRandom random = new SplittableRandom(7);

  @Test
  void oneCoreIsAnMM1Queue() {
    Outcome run = run(poisson(this::exponential), 1, NO_LIMIT, Strategy.HASH).paced(1 / 0.5);

    // The time in the system is exponential, with a mean of 1 / (1 - load).
    assertThat(run.meanLatency()).isCloseTo(2, withinPercentage(3));
    assertThat(run.p99Latency()).isCloseTo(2 * Math.log(100), withinPercentage(5));
    assertThat(run.busySeconds() / run.seconds()).isCloseTo(0.5, withinPercentage(1));
  }

  @Test
  void evenJobsWaitAsPollaczekAndKhinchineSay() {
    Outcome run = run(poisson(() -> 1), 1, NO_LIMIT, Strategy.SPREAD).paced(1 / 0.7);

    assertThat(run.meanLatency()).isCloseTo(1 + 0.7 / (2 * (1 - 0.7)), withinPercentage(3));
  }

  @Test
  void spreadingIsOneMMcQueueAndHashingIsManyMM1Queues() {
    Trace trace = poisson(this::exponential);
    double erlangs = 2.8;

    Outcome spread = run(trace, 4, NO_LIMIT, Strategy.SPREAD).paced(1 / erlangs);
    Outcome hashed = run(trace, 4, NO_LIMIT, Strategy.HASH).paced(1 / erlangs);

    assertThat(spread.meanLatency())
        .isCloseTo(1 + erlangC(4, erlangs) / (4 - erlangs), withinPercentage(3));
    assertThat(hashed.meanLatency()).isCloseTo(1 / (1 - erlangs / 4), withinPercentage(5));
  }

  @Test
  void withoutRoomToWaitTheLossIsErlangs() {
    Outcome run = run(poisson(this::exponential), 4, 1, Strategy.SPREAD).paced(1 / 3.0);

    assertThat(run.lostBytes() / QUEUED_JOBS).isCloseTo(erlangB(4, 3), withinPercentage(3));
  }

  @ParameterizedTest
  @CsvSource({
    "HASH, CORES, 64, 1",
    "ROUND_ROBIN, CORES, 64, 1",
    "LEAST_LOADED, CORES, 64, 1",
    "SPREAD, CORES, 1, 1",
    "SPREAD, CORES, 4, 4",
    "SPREAD, CORES, 64, 10",
    "SPREAD, CARDS, 64, 71.1" // 64 / 0.9
  })
  void oneFlowGainsUntilItsTrackingFillsACore(
      Strategy strategy, Kind kind, int size, double speedUp) {
    Cost cost = cost(Map.of(Stage.TRACK, 0.1, Stage.SCAN, 0.9));
    Trace trace = trace(List.of(new Flow(0, 1, 10_000, 10_000L * JOB, cost)), kind);

    Outcome run = new Simulation(trace, new Machine(kind, size, 1 << 20, 1), strategy).flatOut();

    assertThat(1 / run.seconds()).isCloseTo(speedUp, withinPercentage(1));
  }

  @ParameterizedTest
  @CsvSource({"PARSE, 5", "COMMIT, 5", "TRACK, 80", "ARM, 80"})
  void manyFlowsGainUntilAStageFillsItsLanes(Stage stage, double speedUp) {
    Cost cost = cost(Map.of(stage, 0.2, Stage.SCAN, 0.8));
    var jobs = IntStream.range(0, 32_000).mapToObj(i -> new Trace.Job(i, i, 1, 1, cost, 0));

    Outcome run = run(new Trace(jobs.toList(), 32_000), 128, NO_LIMIT, Strategy.SPREAD).flatOut();

    assertThat(32_000 / run.seconds()).isCloseTo(speedUp, withinPercentage(1));
  }

  @Test
  void sharingSlowsOnlyWhatMovesBetweenCores() {
    Trace trace = trace(List.of(new Flow(0, 1, 1000, 1000L * JOB, scan(1))), Kind.CORES);
    Machine one = new Machine(Kind.CORES, 1, NO_LIMIT, 1.25);

    assertThat(
            List.of(
                new Simulation(trace, one, Strategy.SPREAD),
                new Simulation(trace, one.withSize(2), Strategy.HASH),
                new Simulation(trace, one.withSize(2), Strategy.SPREAD)))
        .extracting(run -> Math.round(1000 * run.flatOut().seconds()))
        .containsExactly(1000L, 1000L, 625L);
  }

  @ParameterizedTest
  @CsvSource({"HASH, 22", "ROUND_ROBIN, 20", "LEAST_LOADED, 11"})
  void eachWayOfPinningPlacesTwoElephantsAndTwoMice(Strategy strategy, double seconds) {
    int[] sizes = {10, 1, 10, 1};
    var jobs =
        IntStream.range(0, 4).mapToObj(i -> new Trace.Job(i, 0, 1, sizes[i], scan(sizes[i]), 0));

    Outcome run = run(new Trace(jobs.toList(), 4), 2, NO_LIMIT, strategy).flatOut();

    assertThat(run.seconds()).isEqualTo(seconds);
  }

  @Test
  void theReorderBufferHoldsWhatOvertakesASlowJobOfItsOwnFlow() {
    List<Trace.Job> jobs = new ArrayList<>(List.of(new Trace.Job(0, 0, 1, 100, scan(50), 0)));
    for (int i = 0; i < 10; i++) {
      jobs.add(new Trace.Job(i % 2, 0, 1, 100, scan(1), 0));
    }
    Machine cards = new Machine(Kind.CARDS, 2, NO_LIMIT, 1);
    List<Integer> left = new ArrayList<>();

    Outcome run =
        new Simulation(new Trace(jobs, 2), cards, Strategy.SPREAD)
            .watchedBy(task -> left.add(task.number))
            .flatOut();

    assertThat(left).containsExactly(2, 4, 6, 8, 10, 0, 1, 3, 5, 7, 9);
    assertThat(run.reorderBytes()).isEqualTo(500);
    assertThat(run.heldBytes()).isEqualTo(1100);
  }

  @ParameterizedTest
  @EnumSource
  void nothingIsMadeUpOrForgottenAndEachFlowKeepsItsOrder(Strategy strategy) {
    for (Kind kind : Kind.values()) {
      Workload workload = mixed();
      double bytes = workload.flows().stream().mapToLong(Flow::bytes).sum();
      Trace trace = Trace.of(workload, kind, 0, 1);
      double work = trace.jobs().stream().mapToDouble(job -> job.cost().total()).sum();
      Machine machine = new Machine(kind, 7, 4 * JOB, 1);

      Outcome whole = inOrder(new Simulation(trace, machine, strategy)).flatOut();
      Outcome flooded = inOrder(new Simulation(trace, machine, strategy)).paced(0.01);

      assertThat(whole.bytes()).isCloseTo(bytes, withinPercentage(1e-6));
      assertThat(whole.busySeconds()).isCloseTo(work, withinPercentage(1e-6));
      assertThat(whole.seconds()).isGreaterThanOrEqualTo(work / 7);
      assertThat(flooded.lostBytes()).isGreaterThan(bytes / 2);
      assertThat(flooded.bytes() + flooded.lostBytes()).isCloseTo(bytes, withinPercentage(1e-6));
      assertThat(flooded.heldBytes()).isBetween(flooded.reorderBytes(), 7 * 4.001 * JOB);
      assertThat(whole.reorderBytes() > 0).isEqualTo(strategy == Strategy.SPREAD);
    }
  }

  @Test
  void theSeedDecidesAll() {
    Workload workload = mixed();

    assertThat(study(workload, 1)).isEqualTo(study(workload, 1)).isNotEqualTo(study(workload, 2));
  }

  @Test
  void aShortCaptureIsLoopedAsTheSameFlows() {
    var flow = new Flow(0, 1, 10, 10L * JOB, scan(1));

    Study study = study(new Workload(List.of(flow), Double.POSITIVE_INFINITY), 1);

    assertThat(study.jobs()).isEqualTo(2000);
    assertThat(study.gains().mean()).isCloseTo(8, withinPercentage(1));
  }

  private static Study study(Workload workload, long seed) {
    var machine = new Machine(Kind.CORES, 1, 1 << 20, 1);
    return Study.of(workload, machine, List.of(1, 8), 0.7, 2000, seed);
  }

  private static Simulation inOrder(Simulation simulation) {
    Map<Integer, Integer> latest = new HashMap<>();
    return simulation.watchedBy(
        task -> {
          assertThat(task.number).isGreaterThan(latest.getOrDefault(task.job.flow(), -1));
          latest.put(task.job.flow(), task.number);
        });
  }

  private Workload mixed() {
    List<Flow> flows = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      long bytes = 1 + random.nextLong(i % 50 == 0 ? 500 * JOB : 3 * JOB);
      Cost cost = Cost.of(stage -> bytes * random.nextDouble(stage == Stage.CONFIRM ? 30 : 1));
      flows.add(new Flow(0, random.nextDouble(), 1000, bytes, cost).startingAt(i / 300.0));
    }
    return new Workload(flows, 1);
  }

  /** Each job is a byte, and a flow of its own. At a pace of 1, one comes each second. */
  private Trace poisson(DoubleSupplier seconds) {
    List<Trace.Job> jobs = new ArrayList<>();
    for (int flow = 0; flow < QUEUED_JOBS; flow++) {
      Cost cost = cost(Map.of(Stage.CONFIRM, seconds.getAsDouble()));
      jobs.add(new Trace.Job(flow, random.nextInt(1 << 30), 1, 1, cost, exponential()));
    }
    return new Trace(jobs, QUEUED_JOBS);
  }

  private double exponential() {
    return Trace.exponential(random);
  }

  private static Simulation run(Trace trace, int cores, long bufferBytes, Strategy strategy) {
    return new Simulation(trace, new Machine(Kind.CORES, cores, bufferBytes, 1), strategy);
  }

  private static Trace trace(List<Flow> flows, Kind kind) {
    return Trace.of(new Workload(flows, Double.POSITIVE_INFINITY), kind, 0, 1);
  }

  private static Cost scan(double seconds) {
    return cost(Map.of(Stage.SCAN, seconds));
  }

  private static Cost cost(Map<Stage, Double> seconds) {
    return Cost.of(stage -> seconds.getOrDefault(stage, 0.0));
  }

  private static double erlangB(int servers, double erlangs) {
    double fewer = servers == 0 ? 0 : erlangs * erlangB(servers - 1, erlangs);
    return servers == 0 ? 1 : fewer / (servers + fewer);
  }

  private static double erlangC(int servers, double erlangs) {
    double blocked = erlangB(servers, erlangs);
    return blocked / (1 - erlangs / servers * (1 - blocked));
  }
}

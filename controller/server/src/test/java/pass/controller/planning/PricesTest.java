package pass.controller.planning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pass.controller.simulation.Cost;
import pass.controller.simulation.Stage;
import pass.controller.simulation.Workload;

@SuppressWarnings("EnumOrdinal") // Prices are listed in the order of the terms.
class PricesTest {
  /** Each of one type alone, and the last five like the real probes. */
  private static final Map<Term, Counts> PROBES =
      Map.of(
          Term.TCP_SYN, new Counts(1000, 0, 0, 0, 0, 0, 0, 0, 0),
          Term.TCP_LATER, new Counts(0, 1000, 0, 0, 0, 21_000, 0, 0, 0),
          Term.UDP_FIRST, new Counts(0, 0, 1000, 0, 0, 45_000, 0, 1000, 0),
          Term.UDP_LATER, new Counts(0, 0, 0, 1000, 0, 32_000, 0, 0, 0),
          Term.PAYLOAD_BYTES, new Counts(1, 999, 0, 0, 0, 970_000, 2, 130, 0),
          Term.TCP_MESSAGES, new Counts(45, 955, 0, 0, 0, 200_000, 360, 750, 0),
          Term.CONVERSATIONS, new Counts(100, 900, 0, 0, 0, 105_000, 200, 420, 0),
          Term.JOBS, new Counts(6, 994, 0, 0, 0, 130_000, 12, 600, 0),
          Term.DECODED_BYTES, new Counts(20, 980, 0, 0, 0, 600_000, 160, 400, 2_400_000));

  private static final Counts MIX = new Counts(10, 600, 90, 250, 50, 300_000, 40, 200, 0);

  @Test
  void theRateOfAMixIsOneOverTheSumOfItsSharesOverTheirRates() {
    Prices prices = Prices.fit(Model.TYPES, probes(2000, 500, 4000, 250, 0, 0, 0));

    assertThat(prices.rate(MIX))
        .isCloseTo(
            1 / (0.01 / 500e3 + 0.6 / 2e6 + 0.09 / 250e3 + 0.3 / 4e6), withinPercentage(1e-6));
  }

  @Test
  void theFitRecoversThePricesOfAnEngineThatIsLinear() {
    double[] nanos = {2000, 500, 4000, 250, 3, 8000, 20_000, 900, 4};

    Prices prices = Prices.fit(Model.MESSAGES, probes(nanos));

    for (Term term : Term.values()) {
      assertThat(prices.nanos(term)).isCloseTo(nanos[term.ordinal()], withinPercentage(1e-3));
    }
    assertThat(prices.of(MIX).in(Stage.SCAN)).isCloseTo(3e-9 * 300_000, withinPercentage(1e-3));
  }

  @Test
  void aProbeThatNoiseHasMadeTooQuickGivesNoPriceBelowZero() {
    Prices prices = Prices.fit(Model.MESSAGES, probes(2000, 500, 4000, 250, 3, -1000, 0));

    assertThat(prices.nanos(Term.TCP_MESSAGES)).isZero();
    assertThat(Stage.values()).allMatch(stage -> prices.of(MIX).in(stage) >= 0);
  }

  @Test
  void aMixSuffersFromSharingAsTheTermsThatMakeUpItsCostDo() {
    Prices prices = Prices.fit(Model.TYPES, probes(3000, 1000, 0, 0, 0, 0, 0));
    var factors =
        Map.of(Term.TCP_SYN, 2.0, Term.TCP_LATER, 1.0, Term.UDP_FIRST, 9.0, Term.UDP_LATER, 9.0);

    assertThat(prices.mean(factors, new Counts(10, 10, 0, 0, 0, 0, 0, 0, 0)))
        .isCloseTo(1.75, withinPercentage(1e-6));
  }

  @Test
  void theTermsThatAnEarlierReleaseDidNotProbeAreFree() {
    Map<Term, Sample> probes = probes(2000, 500, 4000, 250, 3, 8000, 20_000);
    probes.keySet().removeAll(List.of(Term.JOBS, Term.DECODED_BYTES));

    Prices prices = Prices.fit(Model.MESSAGES, probes);

    assertThat(prices.nanos(Term.JOBS)).isZero();
    assertThat(prices.nanos(Term.TCP_MESSAGES)).isCloseTo(8000, withinPercentage(1e-3));
  }

  @Test
  void whatItsProbeLacksIsFree() {
    Map<Term, Sample> probes = probes(2000, 500, 4000, 250, 3, 8000, 0);
    for (Term term : EnumSet.range(Term.TCP_MESSAGES, Term.DECODED_BYTES)) {
      probes.put(term, probes.get(Term.TCP_SYN));
    }

    Prices prices = Prices.fit(Model.MESSAGES, probes);

    assertThat(prices.rate(MIX)).isEqualTo(Prices.fit(Model.BYTES, probes).rate(MIX));
  }

  @Test
  void aRunThatTookFarLongerThanItsCpuTimeWasHeldUp() {
    assertThat(probes(1e6, 0, 0, 0, 0, 0, 0).get(Term.TCP_SYN).wasHeldUp()).isFalse();
    assertThat(probes(5e5, 0, 0, 0, 0, 0, 0).get(Term.TCP_SYN).wasHeldUp()).isTrue();
  }

  @Test
  void moreCoresHelpUntilASerialStageFillsOne() {
    Cost cost = Cost.of(stage -> stage == Stage.PARSE ? 1 : stage == Stage.SCAN ? 9 : 0);

    assertThat(new Hardware(1, 1, 0).rate(cost, 100, 2)).isEqualTo(10);
    assertThat(new Hardware(4, 1, 0).rate(cost, 100, 2)).isEqualTo(20);
    assertThat(new Hardware(64, 3, 0).rate(cost, 100, 1)).isCloseTo(300, withinPercentage(1e-6));
    assertThat(new Hardware(1, 1, 1e8).rate(cost, 100, 1)).isCloseTo(5, withinPercentage(1e-6));
  }

  @Test
  void aDistributionGivesItsSizesInProportionAndSoManyFlowsAtOnce() {
    Prices prices = Prices.fit(Model.MESSAGES, probes(2000, 500, 4000, 250, 3, 8000, 0));

    Workload workload = FlowSizes.parse("2KB:99, 1mb:1").workload(prices, 50_000, 40, 1);

    double flows = workload.flows().size();
    assertThat((double) workload.jobs()).isCloseTo(50_000, withinPercentage(1));
    assertThat(workload.flows().stream().filter(flow -> flow.bytes() > 1 << 20).count() / flows)
        .isCloseTo(0.01, withinPercentage(1));
    double open = 0;
    for (int moment = 100; moment < 3000; moment += 10) {
      double now = moment * workload.period() / 3000;
      open += workload.flows().stream().filter(it -> it.start() <= now && now < it.end()).count();
    }
    assertThat(open / 290).isCloseTo(40, withinPercentage(5));
  }

  /** Bytes are scanned, and all else is tracked. */
  private static Map<Term, Sample> probes(double... firstNanos) {
    double[] nanos = Arrays.copyOf(firstNanos, Term.values().length);
    Map<Term, Sample> probes = new EnumMap<>(Term.class);
    PROBES.forEach(
        (probe, counts) -> {
          Map<Stage, Double> seconds = new EnumMap<>(Stage.class);
          for (Stage stage : Stage.values()) {
            seconds.put(stage, 0.0);
          }
          for (Term term : Term.values()) {
            Stage stage = term == Term.PAYLOAD_BYTES ? Stage.SCAN : Stage.TRACK;
            seconds.merge(stage, nanos[term.ordinal()] * 1e-9 * counts.of(term), Double::sum);
          }
          probes.put(probe, new Sample(counts, 1000, 0, 1, seconds));
        });
    return probes;
  }
}

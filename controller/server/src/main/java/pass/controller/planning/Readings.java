package pass.controller.planning;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a calibration has measured, as it is stored. What follows from it is worked out anew.
 *
 * @param fingerprint of the {@link Inspection} that was run
 * @param sharing the CPU time of the bulk probe on two workers, over that on one
 * @param sharings the same for each probe, unless an earlier release has measured these
 */
record Readings(
    Instant time,
    String fingerprint,
    Inspection.Source source,
    long rulesLoaded,
    int runs,
    Map<Term, Sample> probes,
    double sharing,
    @Nullable Map<Term, Double> sharings,
    List<Named> mixes,
    List<Check> checks) {

  record Named(String name, Sample sample) {}

  Prices prices(Model model) {
    return Prices.fit(model, probes);
  }

  /** Small packets suffer more from a second worker than bytes do, since their flows move too. */
  double sharing(Counts counts) {
    return sharings == null ? sharing : prices(Model.FULLEST).mean(sharings, counts);
  }

  Readings with(List<Check> others) {
    return new Readings(
        time, fingerprint, source, rulesLoaded, runs, probes, sharing, sharings, mixes, others);
  }
}

package pass.controller.planning;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * All that a calibration has measured, as it is stored. What follows from it is worked out anew.
 *
 * @param fingerprint of the {@link Inspection} that was run
 * @param sharing the CPU time of the bulk probe on two workers, over that on one
 */
record Readings(
    Instant time,
    String fingerprint,
    Inspection.Source source,
    long rulesLoaded,
    int runs,
    Map<Term, Sample> probes,
    double sharing,
    List<Named> mixes,
    List<Check> checks) {

  record Named(String name, Sample sample) {}

  Prices prices(Model model) {
    return Prices.fit(model, probes);
  }
}

package pass.controller.planning;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Problem;

/**
 * What a plan rests on.
 *
 * @param current the calibrated policy as it is now, or null if it no longer inspects
 */
record Basis(Subject device, Readings readings, @Nullable Inspection current) {
  private static final String BUSY =
      "the controller's machine was busy, so the rates are too low and the checks mean nothing";

  // Below this, starting the workers and touching their memory outweigh the packets.
  private static final double LEAST_SECONDS = 0.1;

  boolean isStale() {
    return current == null || !current.fingerprint().equals(readings.fingerprint());
  }

  Inspection inspection() {
    if (current == null) {
      throw Problem.conflict(
          "the policy \"%s\" no longer inspects on this device; calibrate it again"
              .formatted(readings.source().policy()));
    }
    return current;
  }

  /** The caller may add to them. */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (isStale()) {
      warnings.add("the rules or the policy have changed since the calibration; calibrate again");
    }
    if (readings.mixes().stream().anyMatch(mix -> mix.sample().wasHeldUp())) {
      warnings.add("during the calibration " + BUSY);
    }
    return warnings;
  }

  /** The same, with those about a capture that the rig has just run. */
  List<String> warnings(Sample sample, Rig rig) {
    List<String> warnings = warnings();
    if (rig.latest().hasNonNull("input_error")) {
      warnings.add("the capture ends in the middle of a packet");
    }
    if (sample.cost().total() < LEAST_SECONDS) {
      warnings.add(
          "the capture takes under %.1f s of CPU, so what was measured on it is too slow"
              .formatted(LEAST_SECONDS));
    } else if (sample.wasHeldUp()) {
      warnings.add("during the capture " + BUSY);
    }
    return warnings;
  }
}

package pass.controller.planning;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pass.controller.counters.DeviceTraffic;
import pass.controller.simulation.Cost;
import pass.controller.web.Problem;

/**
 * The top rate of a device for traffic like that of its counters, or of a capture.
 *
 * @param packets those that were inspected. The shares and the rates are of these
 * @param measured the capture's own CPU time, put through the same reckoning as a model's
 * @param peak the step of the counters that was the most work
 */
record Forecast(
    String device,
    String source,
    int cores,
    boolean stale,
    long packets,
    Counts.Shares shares,
    double bytesPerPacket,
    double payloadBytesPerPacket,
    List<Prediction> predictions,
    @Nullable MeasuredRate measured,
    @Nullable PeakLoad peak,
    List<String> warnings) {

  record MeasuredRate(double packetsPerSecond, double bitsPerSecond) {}

  /** Its {@code load} is 1 at the top rate that the fullest model predicts for that step. */
  record PeakLoad(double packetsPerSecond, double load) {}

  private static final double NOTABLE_SHARE = 0.05;

  static Forecast ofCounters(Basis basis, Hardware hardware, DeviceTraffic.Steps steps) {
    var growths = steps.growths();
    Prices prices = basis.readings().prices(Model.FULLEST);
    Optional<PeakLoad> peak =
        growths.stream()
            .map(step -> Counts.named(name -> sum(List.of(step), "inspected." + name)))
            .filter(counts -> counts.packets() > 0)
            .map(
                counts -> {
                  double rate = counts.packets() / steps.seconds();
                  return new PeakLoad(rate, rate / top(basis, hardware, prices.of(counts), counts));
                })
            .max(Comparator.comparingDouble(PeakLoad::load));
    if (peak.isEmpty()) {
      throw Problem.conflict(
          "the device has inspected no packets in that time; raise seconds, or send a capture");
    }
    Counts counts = Counts.named(name -> sum(growths, "inspected." + name));
    double frames = Math.max(counts.packets(), sum(growths, "packets"));
    var seen = new Seen("counters", counts, frames, sum(growths, "bytes"), null, peak.get());
    List<String> warnings = new ArrayList<>(basis.warnings());
    if (counts.tcpMessages() > 0 && counts.jobs() == 0) {
      warnings.add(
          "the device's release does not count jobs, so the rate of `messages` is too high");
    }
    return of(basis, hardware, seen, warnings);
  }

  static Forecast ofCapture(Basis basis, Hardware hardware, Sample sample, List<String> warnings) {
    double rate = top(basis, hardware, sample.cost(), sample.counts());
    var seen = new Seen("capture", sample.counts(), sample.frames(), sample.bytes(), rate, null);
    return of(basis, hardware, seen, warnings);
  }

  private record Seen(
      String source,
      Counts counts,
      double frames,
      double bytes,
      @Nullable Double rate,
      @Nullable PeakLoad peak) {}

  private static Forecast of(Basis basis, Hardware hardware, Seen seen, List<String> warnings) {
    Counts counts = seen.counts;
    double size = seen.bytes / seen.frames;
    double passedBy = 1 - counts.packets() / seen.frames;
    if (passedBy >= NOTABLE_SHARE) {
      warnings.add(
          "%.0f%% of the packets did not reach inspection, and are left out"
              .formatted(100 * passedBy));
    }
    List<Prediction> predictions =
        Arrays.stream(Model.values())
            .map(
                model -> {
                  Cost cost = basis.readings().prices(model).of(counts);
                  return Prediction.of(model, top(basis, hardware, cost, counts), size, seen.rate);
                })
            .toList();
    return new Forecast(
        basis.device().name(),
        seen.source,
        hardware.cores(),
        basis.isStale(),
        Math.round(counts.packets()),
        counts.shares(),
        size,
        counts.payloadBytes() / counts.packets(),
        predictions,
        seen.rate == null ? null : new MeasuredRate(seen.rate, 8 * size * seen.rate),
        seen.peak,
        warnings);
  }

  private static double top(Basis basis, Hardware hardware, Cost cost, Counts counts) {
    return hardware.rate(cost, counts.packets(), basis.readings().sharing(counts));
  }

  private static double sum(List<Map<String, Long>> growths, String counter) {
    return growths.stream().mapToDouble(step -> step.getOrDefault(counter, 0L)).sum();
  }
}

package pass.controller.planning;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one core of the controller's machine does with a device's rules.
 *
 * @param stale the rules or the policy have changed since
 * @param runs how often each capture was run. The mean of the middle half counts
 * @param rates packets for each second of CPU, with next to no payload
 * @param sharing how much more CPU time downloads take on two workers
 * @param mixes none of which was used for a fit
 */
record Calibration(
    String device,
    Instant time,
    boolean stale,
    CalibratedRules rules,
    int runs,
    Rates rates,
    double nanosPerByte,
    double nanosPerMessage,
    double nanosPerConversation,
    double nanosPerJob,
    double nanosPerDecodedByte,
    double sharing,
    List<MeasuredMix> mixes,
    List<Check> checks,
    List<String> warnings) {

  record CalibratedRules(@Nullable String tenant, String policy, String ruleSet, long loaded) {}

  record Rates(double tcpSyn, double tcpLater, double udpFirst, double udpLater) {}

  record MeasuredMix(
      String name,
      Counts.Shares shares,
      double payloadBytesPerPacket,
      double measured,
      List<Prediction> predictions) {}

  static Calibration of(Basis basis) {
    Readings readings = basis.readings();
    Prices types = readings.prices(Model.TYPES);
    Inspection.Source source = readings.source();
    return new Calibration(
        basis.device().name(),
        readings.time(),
        basis.isStale(),
        new CalibratedRules(
            source.tenant(), source.policy(), source.ruleSet(), readings.rulesLoaded()),
        readings.runs(),
        new Rates(
            1e9 / types.nanos(Term.TCP_SYN),
            1e9 / types.nanos(Term.TCP_LATER),
            1e9 / types.nanos(Term.UDP_FIRST),
            1e9 / types.nanos(Term.UDP_LATER)),
        readings.prices(Model.BYTES).nanos(Term.PAYLOAD_BYTES),
        readings.prices(Model.MESSAGES).nanos(Term.TCP_MESSAGES),
        readings.prices(Model.MESSAGES).nanos(Term.CONVERSATIONS),
        readings.prices(Model.MESSAGES).nanos(Term.JOBS),
        readings.prices(Model.MESSAGES).nanos(Term.DECODED_BYTES),
        readings.sharing(),
        readings.mixes().stream().map(mix -> judge(mix, readings)).toList(),
        readings.checks(),
        basis.warnings());
  }

  private static MeasuredMix judge(Readings.Named mix, Readings readings) {
    Sample sample = mix.sample();
    Counts counts = sample.counts();
    double size = (double) sample.bytes() / sample.frames();
    return new MeasuredMix(
        mix.name(),
        counts.shares(),
        counts.payloadBytes() / counts.packets(),
        sample.rate(),
        Arrays.stream(Model.values())
            .map(
                model ->
                    Prediction.of(model, readings.prices(model).rate(counts), size, sample.rate()))
            .toList());
  }
}

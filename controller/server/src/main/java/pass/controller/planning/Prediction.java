package pass.controller.planning;

import org.jspecify.annotations.Nullable;

/** One model's top rate. Its {@code error} is predicted / measured - 1, if that was measured. */
record Prediction(
    Model model, double packetsPerSecond, double bitsPerSecond, @Nullable Double error) {

  static Prediction of(Model model, double rate, double bytesPerPacket, @Nullable Double measured) {
    Double error = measured == null ? null : rate / measured - 1;
    return new Prediction(model, rate, 8 * bytesPerPacket * rate, error);
  }
}

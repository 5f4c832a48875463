package pass.controller.protocol;

import java.util.Arrays;
import java.util.List;

/** Bytes from an agent. Whatever is wrong with them must be a {@link Fault}. */
public final class FramesFuzzer {
  private FramesFuzzer() {}

  /** Few mutations keep a frame's length right, so the input is also tried as a body. */
  public static void fuzzerTestOneInput(byte[] input) {
    int half = input.length / 2;
    read(Arrays.copyOf(input, half), Arrays.copyOfRange(input, half, input.length));
    read(Wire.ping(0, input));
  }

  private static void read(byte[]... pieces) {
    List<Frame> frames;
    try {
      frames = Wire.read(pieces);
    } catch (Fault fault) {
      tell(fault);
      return;
    }
    var groups = new Groups(1 << 10);
    for (Frame frame : frames) {
      if (!Wire.read(Wire.write(frame)).equals(List.of(frame))) {
        throw new AssertionError("a frame is read otherwise once it has been written: " + frame);
      }
      if (frame.group() != null) {
        attempt(() -> groups.add(frame));
      }
      for (Class<?> body : Bodies.class.getClasses()) {
        attempt(() -> frame.as(body));
      }
    }
  }

  private static void attempt(Runnable step) {
    try {
      step.run();
    } catch (Fault fault) {
      tell(fault);
    }
  }

  private static void tell(Fault fault) {
    BodyJson.write(fault.body());
  }
}

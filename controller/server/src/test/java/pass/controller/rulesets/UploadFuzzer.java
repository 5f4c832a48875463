package pass.controller.rulesets;

/** An upload of rules: plain, compressed, or an archive. It gives files, or is {@link Unusable}. */
public final class UploadFuzzer {
  private static final Unpacker SMALL = new Unpacker("rules", 1 << 20, 1 << 20, 1000);

  private UploadFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    try {
      SMALL.unpack(input);
    } catch (Unusable refused) {
      if (refused.getMessage().isBlank()) {
        throw new AssertionError("a refusal gives no reason", refused);
      }
    }
  }
}

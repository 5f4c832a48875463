package pass.controller.rulesets;

/** Why an upload or a download yields no rules. The message is fit for whoever sent it. */
final class Unusable extends RuntimeException {
  private static final long serialVersionUID = 1;

  final boolean isTooLarge;

  Unusable(String message) {
    this(message, false);
  }

  private Unusable(String message, boolean isTooLarge) {
    super(message);
    this.isTooLarge = isTooLarge;
  }

  static Unusable tooLarge(String message) {
    return new Unusable(message, true);
  }
}

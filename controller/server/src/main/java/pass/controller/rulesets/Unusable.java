package pass.controller.rulesets;

import org.springframework.http.HttpStatus;
import pass.controller.web.Problem;

/** Why an upload or a download yields no rules. The message is fit for whoever sent it. */
final class Unusable extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean isTooLarge;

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

  Problem asProblem() {
    return isTooLarge
        ? new Problem(HttpStatus.CONTENT_TOO_LARGE, getMessage())
        : Problem.invalid(null, getMessage());
  }
}

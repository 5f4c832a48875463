package pass.controller.protocol;

import java.util.Locale;

/** A reason to end a connection, which the peer is told in an {@code error}. */
public final class Fault extends RuntimeException {
  private static final long serialVersionUID = 1;

  public enum Code {
    VERSION,
    TOKEN,
    REVOKED,
    MALFORMED,
    REPLACED,
    BUSY
  }

  private final Code code;

  public Fault(Code code, String message) {
    super(message);
    this.code = code;
  }

  /** {@code place} is the part of the frame, or the message, that is at fault. */
  public static Fault malformed(Object place, String problem) {
    return new Fault(Code.MALFORMED, place + ": " + problem);
  }

  public Code code() {
    return code;
  }

  public Bodies.Failure body() {
    return new Bodies.Failure(code.name().toLowerCase(Locale.ROOT), getMessage());
  }
}

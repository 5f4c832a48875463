package pass.controller.protocol;

/** The numbers that the protocol fixes. */
public final class Limits {
  public static final int VERSION = 1;
  public static final int FRAME_BYTES = 4 << 20;
  public static final int INFLATED_BYTES = 16 << 20;
  public static final int FRAME_BYTES_BEFORE_WELCOME = 16 << 10;
  public static final int DEPTH = 32;
  public static final int GROUP_PARTS = 1 << 20;
  public static final long GROUP_BYTES = 1L << 30;
  public static final int ALERTS_IN_FRAME = 1000;
  public static final int UNANSWERED_ALERT_FRAMES = 4;
  public static final int SILENT_HEARTBEATS = 3;

  private Limits() {}
}

package pass.controller.simulation;

/** The engine's stages, in the order that a packet passes them. */
public enum Stage {
  READ(Order.SERIAL),
  PARSE(Order.SERIAL),
  TRACK(Order.BY_SHARE),
  SCAN(Order.ANY),
  ARM(Order.BY_SHARE),
  CONFIRM(Order.ANY),
  COMMIT(Order.SERIAL);

  /** How many jobs may be in a stage at once. */
  enum Order {
    /** One, as they come. */
    SERIAL,
    /** One for each share of the flows, in the order in which they entered the device. */
    BY_SHARE,
    ANY
  }

  /** As many as the engine has. */
  static final int SHARES = 16;

  final Order order;

  Stage(Order order) {
    this.order = order;
  }

  /** The most of so many cores that can run it at once. */
  public int width(int cores) {
    return switch (order) {
      case SERIAL -> 1;
      case BY_SHARE -> Math.min(cores, SHARES);
      case ANY -> cores;
    };
  }
}

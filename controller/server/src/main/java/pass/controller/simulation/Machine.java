package pass.controller.simulation;

/**
 * A simulated device.
 *
 * @param size how many cores or cards it has
 * @param bufferBytes what each of them adds to the room for packets
 * @param sharing how much longer work takes once it moves between cores: 1 for no longer
 */
public record Machine(Kind kind, int size, long bufferBytes, double sharing) {
  public Machine withSize(int other) {
    return new Machine(kind, other, bufferBytes, sharing);
  }
}

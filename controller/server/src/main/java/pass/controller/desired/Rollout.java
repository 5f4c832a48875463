package pass.controller.desired;

import java.time.Duration;
import java.util.List;

/** How far the devices have come. A {@code tenant} is a uid, or 0 for the operator. */
public interface Rollout {
  /**
   * A device as one tenant may see it.
   *
   * @param applied its revision, or 0 if that is of another history
   * @param errors why it refused this tenant's latest objects; nothing of other tenants
   */
  record DeviceStatus(
      String device, boolean connected, long applied, List<String> errors, List<String> warnings) {}

  /** The enrolled devices that the tenant is placed on; for the operator, all. */
  List<DeviceStatus> status(long tenant);

  /**
   * Returns {@link #status} once each device in it has applied the revision or a later one, or when
   * the time is up. Holds no database connection meanwhile.
   */
  List<DeviceStatus> await(long revision, long tenant, Duration timeout);
}

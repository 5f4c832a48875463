package pass.controller.desired;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An object of the desired state, or the trace of a deleted one.
 *
 * @param tenant the uid of its tenant, or 0
 * @param name unique within its type and tenant
 * @param body its JSON as it goes to a device: whole, or only the key if it is deleted
 * @param devices the names of those that its tenant is placed on, or null for all
 */
public record DesiredObject(
    ObjectType type,
    long tenant,
    String name,
    long revision,
    boolean deleted,
    String body,
    @Nullable Set<String> devices) {
  public boolean isPlacedOn(String device) {
    return devices == null || devices.contains(device);
  }
}

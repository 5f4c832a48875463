package pass.controller.southbound;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Which tenants are on which devices at some revision. Immutable, and shared until that changes.
 */
final class Placements {
  static final Placements NONE = new Placements(Map.of());

  private final Map<Long, Item> byUid;
  private final Map<String, Long> uids = new HashMap<>();

  private Placements(Map<Long, Item> byUid) {
    this.byUid = byUid;
    byUid.forEach((uid, tenant) -> uids.put(tenant.key().name(), uid));
  }

  Placements after(List<Item> changes) {
    List<Item> moved = changes.stream().filter(item -> item.isTenant() && moves(item)).toList();
    if (moved.isEmpty()) {
      return this;
    }
    Map<Long, Item> next = new HashMap<>(byUid);
    moved.forEach(tenant -> next.put(tenant.tenant(), tenant));
    next.values().removeIf(tenant -> !tenant.isLive());
    return new Placements(next);
  }

  private boolean moves(Item tenant) {
    Item before = byUid.get(tenant.tenant());
    return before == null
        || !tenant.isLive()
        || !Objects.equals(before.devices(), tenant.devices());
  }

  boolean isOn(long tenant, String device) {
    Item placed = byUid.get(tenant);
    return tenant == Item.OPERATOR || (placed != null && placed.isFor(device));
  }

  boolean shows(Item item, String device) {
    return item.isFor(device) && isOn(item.tenant(), device);
  }

  /** The uid of the tenant of this name if it is on the device, else the operator's. */
  long uidOn(String name, String device) {
    long uid = uids.getOrDefault(name, Item.OPERATOR);
    return isOn(uid, device) ? uid : Item.OPERATOR;
  }
}

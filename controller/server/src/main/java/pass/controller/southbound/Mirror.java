package pass.controller.southbound;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pass.controller.protocol.ObjectType;

/** The desired state in memory, ready for the wire, from which each device is sent its share. */
final class Mirror {
  /** What an agent has. Of one that has just come we know the revision at best. */
  record Position(long revision, @Nullable Placements placements) {
    static final Position NOTHING = new Position(-1, null);
  }

  record Update(List<Part> parts, Position reached) {}

  private final Items items;
  private volatile Position now = new Position(0, Placements.NONE);

  Mirror(long oldest, int mostTombstones) {
    items = new Items(oldest, mostTombstones);
  }

  long revision() {
    return now.revision();
  }

  Placements placements() {
    return now.placements();
  }

  synchronized void advance(long revision, List<Item> changes) {
    changes.forEach(items::put);
    now = new Position(revision, placements().after(changes));
  }

  synchronized boolean offers(String digest, String device) {
    return items.withDigest(digest).stream().anyMatch(set -> placements().shows(set, device));
  }

  /** The one group that takes a device from its position to the present. */
  synchronized Update update(Position from, String device, boolean takesDatasets) {
    Predicate<Item> isFor =
        item -> placements().shows(item, device) && (takesDatasets || !item.isDataset());
    List<Part> parts = delta(from, device, isFor).orElseGet(() -> everything(isFor));
    return new Update(parts.isEmpty() ? List.of(Part.KEEP) : parts, now);
  }

  private List<Part> everything(Predicate<Item> isFor) {
    List<Part> parts = new ArrayList<>(List.of(Part.CLEAR));
    addInOrder(parts, items.all().stream().filter(Item::isLive).toList(), isFor);
    return parts;
  }

  /** Moving a tenant counts as a change to each of its objects, so one that arrives comes whole. */
  private Optional<List<Part>> delta(Position from, String device, Predicate<Item> isFor) {
    if (from.revision() < items.oldest() || from.revision() > revision()) {
      return Optional.empty();
    }
    List<Item> changes = items.since(from.revision());
    List<Part> parts = new ArrayList<>();
    for (Item change : changes) {
      if (!change.isTenant() || placements().isOn(change.tenant(), device)) {
        continue;
      }
      if (from.placements() == null) {
        // A `delete` would tell the tenant's name to a device that may never have had it.
        return Optional.empty();
      }
      if (from.placements().isOn(change.tenant(), device)) {
        parts.add(Part.delete(ObjectType.TENANT, change.key().name()));
        parts.add(Part.delete(ObjectType.RULE_SET, "tenant." + change.tenant()));
      }
    }
    addInOrder(parts, changes, isFor);
    if (from.placements() == null) {
      // It may have applied its revision as an older agent, which got none.
      Predicate<Item> isOldDataset =
          item -> item.isDataset() && item.isLive() && item.revision() <= from.revision();
      addInOrder(parts, items.all().stream().filter(isOldDataset).toList(), isFor);
    }
    return Optional.of(parts);
  }

  private void addInOrder(List<Part> parts, List<Item> due, Predicate<Item> isFor) {
    due.stream()
        .filter(isFor)
        .sorted(Comparator.comparing(item -> item.key().type()))
        .forEach(item -> parts.add(item.part()));
  }
}

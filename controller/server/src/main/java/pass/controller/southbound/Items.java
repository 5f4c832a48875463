package pass.controller.southbound;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;

/** Items by key, revision, tenant and digest, so that no question needs a look at all of them. */
final class Items {
  private final Map<Item.Key, Item> byKey = new LinkedHashMap<>();
  private final NavigableMap<Long, Map<Item.Key, Item>> byRevision = new TreeMap<>();
  private final Map<Long, Map<Item.Key, Item>> byTenant = new HashMap<>();
  private final Map<String, Map<Item.Key, Item>> byDigest = new HashMap<>();
  private final Queue<Item> tombstones = new ArrayDeque<>();
  private final int mostTombstones;
  private long oldest;

  Items(long oldest, int mostTombstones) {
    this.oldest = oldest;
    this.mostTombstones = mostTombstones;
  }

  /** The earliest revision since which every deletion is still known. */
  long oldest() {
    return oldest;
  }

  void put(Item item) {
    if (item.isTenant() && !item.isLive()) {
      List.copyOf(byTenant.getOrDefault(item.tenant(), Map.of()).keySet()).forEach(this::remove);
    }
    remove(item.key());
    byKey.put(item.key(), item);
    index(byRevision, item.revision(), item);
    index(byTenant, item.tenant(), item);
    if (item.digest() != null) {
      index(byDigest, item.digest(), item);
    }
    if (!item.isLive()) {
      tombstones.add(item);
    }
    if (tombstones.size() > mostTombstones) {
      Item forgotten = tombstones.remove();
      if (forgotten.equals(byKey.get(forgotten.key()))) {
        remove(forgotten.key());
        oldest = Math.max(oldest, forgotten.revision());
      }
    }
  }

  Collection<Item> all() {
    return byKey.values();
  }

  List<Item> since(long revision) {
    return byRevision.tailMap(revision, false).values().stream()
        .flatMap(items -> items.values().stream())
        .toList();
  }

  Collection<Item> withDigest(String digest) {
    return byDigest.getOrDefault(digest, Map.of()).values();
  }

  private void remove(Item.Key key) {
    Item item = byKey.remove(key);
    if (item != null) {
      unindex(byRevision, item.revision(), key);
      unindex(byTenant, item.tenant(), key);
      unindex(byDigest, item.digest(), key);
    }
  }

  private static <K> void index(Map<K, Map<Item.Key, Item>> index, K under, Item item) {
    index.computeIfAbsent(under, absent -> new LinkedHashMap<>(2)).put(item.key(), item);
  }

  private static <K> void unindex(Map<K, Map<Item.Key, Item>> index, K under, Item.Key key) {
    Map<Item.Key, Item> items = index.get(under);
    if (items != null && items.remove(key) != null && items.isEmpty()) {
      index.remove(under);
    }
  }
}

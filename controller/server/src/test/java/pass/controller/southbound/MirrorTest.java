package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import pass.controller.protocol.Message;
import pass.controller.protocol.ObjectType;
import pass.controller.protocol.Operation;
import pass.controller.protocol.Payload;
import tools.jackson.databind.json.JsonMapper;

class MirrorTest {
  private static final String DEVICE = "a";

  /** The desired state as a database would hold it: the latest of each key. */
  private final Map<Item.Key, Item> desired = new HashMap<>();

  private Mirror mirror = new Mirror(0, 12);
  private long revision;

  @Test
  void aChangeIsSentAloneAndOnlyWhereItsTenantIs() {
    placeTenant("acme", Set.of("a"));
    putPolicy("acme", "old");
    Mirror.Position before = catchUp().update(Mirror.Position.NOTHING, "a", true).reached();
    putPolicy("acme", "web");
    assertThat(catchUp().update(before, "a", true).parts())
        .extracting(MirrorTest::name)
        .containsExactly("acme/web");
    assertThat(mirror.update(before, "b", true).parts()).containsExactly(Part.KEEP);
  }

  @Test
  void anOlderAgentGetsNoDatasetsUntilItComesBackAsANewerOne() {
    placeTenant("acme", Set.of("a"));
    var key = new Item.Key(uid("acme"), ObjectType.RULE_SET, "acme/bad");
    var part = new Part(key.type(), Operation.PUT, Payload.of(Map.of("name", key.name())));
    desired.put(key, new Item(key, ++revision, null, "digest", part));
    assertThat(catchUp().update(Mirror.Position.NOTHING, "a", false).parts()).doesNotContain(part);

    var resumed = new Mirror.Position(revision, null);
    assertThat(mirror.update(resumed, "a", false).parts()).containsExactly(Part.KEEP);
    assertThat(mirror.update(resumed, "b", true).parts()).containsExactly(Part.KEEP);
    Mirror.Update upgraded = mirror.update(resumed, "a", true);
    assertThat(upgraded.parts()).containsExactly(part);
    assertThat(mirror.update(upgraded.reached(), "a", true).parts()).containsExactly(Part.KEEP);
  }

  @Test
  void aRevisionFromTheFutureOrBeforeTheTombstonesGetsEverything() {
    placeTenant("acme", null);
    for (int i = 0; i < 13; i++) {
      putPolicy("acme", "p" + i);
      delete(new Item.Key(uid("acme"), ObjectType.POLICY, "acme/p" + i));
    }
    catchUp();
    assertThat(firstPartSince(revision + 1)).isEqualTo(Part.CLEAR);
    assertThat(firstPartSince(2)).isEqualTo(Part.CLEAR);
    assertThat(firstPartSince(3).operation()).isEqualTo(Operation.DELETE);
    assertThat(firstPartSince(revision)).isEqualTo(Part.KEEP);
  }

  @Test
  void anAgentAlwaysEndsWithExactlyItsShareAndHearsOfNoOtherTenant() {
    for (int seed = 0; seed < 200; seed++) {
      var random = new Random(seed);
      desired.clear();
      revision = 0;
      mirror = new Mirror(0, 12);
      Map<String, String> held = new HashMap<>();
      Set<String> everPlaced = new HashSet<>();
      Mirror.Position position = Mirror.Position.NOTHING;
      for (int step = 0; step < 150; step++) {
        changeSomething(random);
        if (random.nextInt(3) > 0) {
          catchUp();
        }
        if (random.nextInt(8) == 0) {
          position = new Mirror.Position(position.revision(), null); // It reconnects.
        }
        if (random.nextInt(3) == 0) {
          Mirror.Update update = catchUp().update(position, DEVICE, true);
          position = update.reached();
          everPlaced.addAll(share().keySet());
          update.parts().forEach(part -> apply(part, held, everPlaced));
          assertThat(held).as("seed %d, step %d", seed, step).isEqualTo(share());
        }
      }
    }
  }

  private static void apply(Part part, Map<String, String> held, Set<String> everPlaced) {
    switch (part.operation()) {
      case CLEAR -> held.clear();
      case KEEP -> {}
      case PUT -> held.put(name(part), json(part));
      case DELETE -> {
        held.remove(name(part));
        if (part.type() == ObjectType.TENANT) {
          assertThat(everPlaced).contains(name(part));
          held.keySet().removeIf(name -> name.startsWith(name(part) + "/"));
        }
      }
    }
  }

  private Map<String, String> share() {
    Set<Long> tenants = new HashSet<>(Set.of(Item.OPERATOR));
    desired.values().stream()
        .filter(item -> item.isTenant() && item.isLive() && item.isFor(DEVICE))
        .forEach(item -> tenants.add(item.tenant()));
    return desired.values().stream()
        .filter(item -> item.isLive() && item.isFor(DEVICE) && tenants.contains(item.tenant()))
        .collect(Collectors.toMap(item -> item.key().name(), item -> json(item.part())));
  }

  private void changeSomething(Random random) {
    String tenant = "t" + random.nextInt(4);
    Set<String> devices = random.nextInt(3) == 0 ? null : Set.of(random.nextBoolean() ? "a" : "b");
    String policy = "p" + random.nextInt(4);
    switch (uid(tenant) == 0 ? 0 : random.nextInt(9)) {
      case 0, 1 -> placeTenant(tenant, devices);
      case 2 -> {
        long uid = uid(tenant);
        desired.keySet().removeIf(key -> key.tenant() == uid && key.type() == ObjectType.POLICY);
        delete(new Item.Key(uid, ObjectType.RULE_SET, "tenant." + uid));
        delete(new Item.Key(uid, ObjectType.TENANT, tenant));
      }
      case 3 -> delete(new Item.Key(uid(tenant), ObjectType.POLICY, tenant + "/" + policy));
      case 4 -> put(ObjectType.RULE_SET, "tenant." + uid(tenant), uid(tenant), null);
      case 5 -> put(ObjectType.POLICY, policy, Item.OPERATOR, null);
      case 6 -> put(ObjectType.FUNCTION, "b's", Item.OPERATOR, Set.of("b"));
      default -> putPolicy(tenant, policy);
    }
  }

  private long uid(String tenant) {
    return desired.values().stream()
        .filter(item -> item.isTenant() && item.isLive() && item.key().name().equals(tenant))
        .mapToLong(Item::tenant)
        .findAny()
        .orElse(0);
  }

  private void placeTenant(String name, @Nullable Set<String> devices) {
    long uid = uid(name) == 0 ? revision + 1 : uid(name);
    put(ObjectType.TENANT, name, uid, devices);
    desired.replaceAll(
        (key, item) ->
            key.tenant() == uid && item.isLive()
                ? new Item(key, revision, item.devices(), null, item.part())
                : item);
  }

  private void putPolicy(String tenant, String name) {
    put(ObjectType.POLICY, tenant + "/" + name, uid(tenant), null);
  }

  private void put(ObjectType type, String name, long tenant, @Nullable Set<String> devices) {
    var key = new Item.Key(tenant, type, name);
    var part = new Part(type, Operation.PUT, Payload.of(Map.of("name", name, "at", ++revision)));
    desired.put(key, new Item(key, revision, devices, null, part));
  }

  private void delete(Item.Key key) {
    Part part = Part.delete(key.type(), key.name());
    desired.computeIfPresent(key, (same, item) -> new Item(key, ++revision, null, null, part));
  }

  private Mirror catchUp() {
    List<Item> changes = new ArrayList<>(desired.values());
    changes.removeIf(item -> item.revision() <= mirror.revision());
    changes.sort((a, b) -> Long.compare(a.revision(), b.revision()));
    mirror.advance(revision, changes);
    return mirror;
  }

  private Part firstPartSince(long had) {
    return mirror.update(new Mirror.Position(had, null), DEVICE, true).parts().get(0);
  }

  private static String json(Part part) {
    return part.payload()
        .writeFrame(Message.PING, Unpooled.buffer())
        .skipBytes(8)
        .toString(StandardCharsets.UTF_8);
  }

  private static String name(Part part) {
    return JsonMapper.shared().readTree(json(part)).get("name").asString();
  }
}

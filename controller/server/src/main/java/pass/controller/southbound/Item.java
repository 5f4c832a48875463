package pass.controller.southbound;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import pass.controller.desired.DesiredObject;
import pass.controller.devices.Functions;
import pass.controller.protocol.ObjectType;
import pass.controller.protocol.Operation;
import pass.controller.protocol.Payload;
import pass.controller.web.Json;

/**
 * The latest version of an object of the desired state, or its tombstone, ready for the wire.
 *
 * @param devices the names of those that a tenant is placed on or a function is for; null for all
 * @param digest of a rule set
 */
record Item(
    Key key, long revision, @Nullable Set<String> devices, @Nullable String digest, Part part) {
  static final long OPERATOR = 0;

  record Key(long tenant, ObjectType type, String name) {}

  static Item of(DesiredObject object) {
    var type = ObjectType.valueOf(object.type().name());
    Operation operation = object.deleted() ? Operation.DELETE : Operation.PUT;
    return new Item(
        new Key(object.tenant(), type, object.name()),
        object.revision(),
        switch (type) {
          case TENANT -> object.devices();
          case FUNCTION -> Set.of(Functions.deviceOf(object.name()));
          default -> null;
        },
        type == ObjectType.RULE_SET
            ? Json.parse(object.body()).path("digest").stringValue(null)
            : null,
        new Part(type, operation, Payload.ofJson(object.body())));
  }

  long tenant() {
    return key.tenant();
  }

  boolean isLive() {
    return part.operation() == Operation.PUT;
  }

  boolean isTenant() {
    return key.type() == ObjectType.TENANT;
  }

  boolean isDataset() {
    return key.type() == ObjectType.RULE_SET && key.name().contains("/");
  }

  boolean isFor(String device) {
    return devices == null || devices.contains(device);
  }
}

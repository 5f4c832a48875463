package pass.controller.southbound;

import java.util.Map;
import pass.controller.protocol.ObjectType;
import pass.controller.protocol.Operation;
import pass.controller.protocol.Payload;

/** A part without its place in a group, so that all sessions can share it. */
record Part(ObjectType type, Operation operation, Payload payload) {
  static final Part CLEAR = new Part(ObjectType.SETTINGS, Operation.CLEAR, Payload.EMPTY);
  static final Part KEEP = new Part(ObjectType.SETTINGS, Operation.KEEP, Payload.EMPTY);

  static Part delete(ObjectType type, String name) {
    return new Part(type, Operation.DELETE, Payload.of(Map.of("name", name)));
  }
}

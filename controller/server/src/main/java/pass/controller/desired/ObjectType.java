package pass.controller.desired;

/** The kinds of object in the desired state, as protocol/southbound.md numbers them. */
public enum ObjectType {
  SETTINGS(1),
  TENANT(2),
  POLICY(3),
  RULE_SET(4),
  FUNCTION(5);

  private final int code;

  ObjectType(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }

  static ObjectType withCode(int code) {
    return values()[code - 1];
  }
}

package pass.controller.protocol;

/** What a part is about. */
public enum ObjectType {
  SETTINGS(1, Message.POLICY_PART),
  TENANT(2, Message.POLICY_PART),
  POLICY(3, Message.POLICY_PART),
  RULE_SET(4, Message.RULE_PART),
  FUNCTION(5, Message.FUNCTION_PART),
  RULE_TEXT(6, Message.RULE_PART);

  final int number;
  final Message message;

  ObjectType(int number, Message message) {
    this.number = number;
    this.message = message;
  }

  static ObjectType of(int number) {
    for (ObjectType type : values()) {
      if (type.number == number) {
        return type;
      }
    }
    throw Fault.malformed("group", "there is no type " + number);
  }
}

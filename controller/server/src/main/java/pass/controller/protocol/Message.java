package pass.controller.protocol;

import java.util.Locale;

/** Every message, with the two bytes that name it on the wire. */
public enum Message {
  ENROL(1, 1),
  ENROLLED(1, 2),
  HELLO(1, 3),
  WELCOME(1, 4),
  PING(1, 5),
  RENEW(1, 6),
  RENEWED(1, 7),
  ERROR(1, 8),
  POLICY_PART(2, 1),
  APPLIED(2, 2),
  RULE_PART(3, 1),
  FETCH(3, 2),
  MISSING(3, 3),
  FUNCTION_PART(4, 1),
  STATES(4, 2),
  DELTAS(5, 1),
  COUNTED(5, 2),
  ALERTS(6, 1),
  STORED(6, 2),
  /** One from a later release, to be ignored. */
  UNKNOWN(0, 0);

  private static final Message[] ALL = values();

  final int protocol;
  final int number;

  Message(int protocol, int number) {
    this.protocol = protocol;
    this.number = number;
  }

  static Message of(int protocol, int number) {
    for (Message message : ALL) {
      if (message.protocol == protocol && message.number == number) {
        return message;
      }
    }
    return UNKNOWN;
  }

  boolean isPart() {
    return this == POLICY_PART || this == RULE_PART || this == FUNCTION_PART;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

package pass.controller.rulesets;

import java.util.Locale;
import java.util.stream.Stream;

/**
 * What the engine says of one rule. Members that do not apply are null.
 *
 * @param status loaded, rejected, or notice for a remark such as that a higher rev has won
 * @param detail the reason, or the remark
 */
record RuleResult(
    String file,
    int line,
    int column,
    Long sid,
    String status,
    String category,
    String msg,
    String detail) {
  static final String LOADED = "loaded";
  static final String REJECTED = "rejected";
  static final String NOTICE = "notice";

  boolean mentions(String lowerCase) {
    return Stream.of(msg, detail)
        .anyMatch(text -> text != null && text.toLowerCase(Locale.ROOT).contains(lowerCase));
  }

  @Override
  public String toString() {
    return "%s:%d:%d: %s".formatted(file, line, column, detail);
  }
}

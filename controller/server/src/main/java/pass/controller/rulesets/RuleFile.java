package pass.controller.rulesets;

/** One file of a rule set, byte for byte. Its name is never a path. */
@SuppressWarnings("ArrayRecordComponent") // Tens of megabytes, which nobody compares or changes.
public record RuleFile(String name, byte[] data) {}

package pass.controller.protocol;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The receiver's side of groups: holds parts back until their group is whole. */
public final class Groups {
  private final long byteLimit;
  private final Open state = new Open();
  private final Open ruleText = new Open();

  public Groups(long byteLimit) {
    this.byteLimit = byteLimit;
  }

  /** The whole group, if this part was its last. */
  public Optional<List<Frame>> add(Frame part) {
    GroupHeader header = Objects.requireNonNull(part.group());
    return (header.type() == ObjectType.RULE_TEXT ? ruleText : state).add(header, part);
  }

  private final class Open {
    private final List<Frame> parts = new ArrayList<>();
    private long bytes;

    Optional<List<Frame>> add(GroupHeader header, Frame part) {
      GroupHeader first = parts.isEmpty() ? header : Objects.requireNonNull(parts.get(0).group());
      if (header.id() != first.id()
          || header.total() != first.total()
          || header.current() != parts.size() + 1) {
        throw Fault.malformed(
            "group", "part " + (parts.size() + 1) + " of group " + first.id() + " was due");
      }
      bytes += part.body().length();
      if (bytes > byteLimit) {
        throw Fault.malformed("group", "it holds more than " + byteLimit + " bytes");
      }
      parts.add(part);
      if (header.current() < header.total()) {
        return Optional.empty();
      }
      List<Frame> whole = List.copyOf(parts);
      parts.clear();
      bytes = 0;
      return Optional.of(whole);
    }
  }
}

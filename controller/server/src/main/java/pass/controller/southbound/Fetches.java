package pass.controller.southbound;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import pass.controller.devices.Link;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;

/** Sends one agent the rule sets that it asks for and may have, one after the other. */
final class Fetches {
  private final Connection connection;
  private final Link link;
  private final Mirror mirror;
  private final RuleParts ruleParts;

  /** The first is on its way. */
  private final Set<String> wanted = new LinkedHashSet<>();

  private long groups;

  Fetches(Connection connection, Link link, Mirror mirror, RuleParts ruleParts) {
    this.connection = connection;
    this.link = link;
    this.mirror = mirror;
    this.ruleParts = ruleParts;
  }

  void fetch(Bodies.Digest request) {
    if (!mirror.offers(request.digest(), link.name())) {
      connection.send(Message.MISSING, request);
    } else if (wanted.add(request.digest()) && wanted.size() == 1) {
      start(request.digest());
    }
  }

  private void start(String digest) {
    connection.after(ruleParts.of(digest), parts -> send(digest, parts));
  }

  private void send(String digest, List<Part> parts) {
    if (parts.isEmpty()) {
      connection.send(Message.MISSING, new Bodies.Digest(digest));
      finish(digest);
    } else {
      new GroupWriter(connection, link.device(), ++groups, parts, () -> finish(digest)).write();
    }
  }

  private void finish(String digest) {
    wanted.remove(digest);
    wanted.stream().findFirst().ifPresent(this::start);
  }
}

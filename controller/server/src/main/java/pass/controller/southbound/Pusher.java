package pass.controller.southbound;

import java.util.List;
import pass.controller.devices.Link;
import pass.controller.protocol.Bodies;

/** Keeps one agent up to date. Changes that come while a group is on its way join the next. */
final class Pusher {
  private final Connection connection;
  private final Link link;
  private final Mirror mirror;
  private final Meters meters;
  private final boolean takesDatasets;
  private Mirror.Position position;
  private long firstSent = Long.MAX_VALUE;
  private boolean writing;

  Pusher(Connection connection, Link link, Mirror mirror, Meters meters, boolean takesDatasets) {
    this.takesDatasets = takesDatasets;
    this.connection = connection;
    this.link = link;
    this.mirror = mirror;
    this.meters = meters;
    position =
        link.resumesFrom() > 0
            ? new Mirror.Position(link.resumesFrom(), null)
            : Mirror.Position.NOTHING;
  }

  void push() {
    boolean upToDate = position.placements() != null && position.revision() == mirror.revision();
    if (writing || upToDate) {
      return;
    }
    Mirror.Update update = mirror.update(position, link.name(), takesDatasets);
    List<Part> parts = update.parts();
    position = update.reached();
    firstSent = Math.min(firstSent, position.revision());
    writing = true;
    meters.pushed(parts.get(0).equals(Part.CLEAR));
    new GroupWriter(connection, link.device(), position.revision(), parts, this::written).write();
  }

  /** A revision that was not sent on this connection may be of another line, and proves nothing. */
  void applied(Bodies.Applied applied) {
    if (applied.revision() >= firstSent && applied.revision() <= position.revision()) {
      link.applied(applied, tenant -> position.placements().uidOn(tenant, link.name()));
    }
  }

  private void written() {
    writing = false;
    push();
  }
}

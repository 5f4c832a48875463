package pass.controller.devices;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import pass.controller.protocol.Bodies;

/** A device's connection to this replica. What it is told holds at once, and is stored later. */
public final class Link implements Standing {
  private static final int MOST_REMARKS = 10_000;
  private static final int REMARK_LENGTH = 1000;

  final long number;
  final String credential;
  final Line line;

  private final long device;
  private final String name;
  private final long resumesFrom;
  private final Consumer<Link> changed;
  private volatile Progress progress;
  private volatile Bodies.States states;
  private volatile boolean connected = true;

  Link(Device row, Line line, Consumer<Link> changed) {
    number = row.link();
    credential = row.credential();
    device = row.id();
    name = row.name();
    progress = row.progress();
    states = row.states();
    resumesFrom = progress.applied();
    this.line = line;
    this.changed = changed;
  }

  public long device() {
    return device;
  }

  @Override
  public String name() {
    return name;
  }

  /** The revision in {@code hello} if the database agrees that the device has it, else 0. */
  public long resumesFrom() {
    return resumesFrom;
  }

  /** {@code uids} gives 0 for a tenant that is not on the device. */
  public void applied(Bodies.Applied applied, ToLongFunction<String> uids) {
    progress =
        new Progress(
            applied.revision(), remarks(applied.errors(), uids), remarks(applied.warnings(), uids));
    changed.accept(this);
  }

  public void functionStates(Bodies.States reported) {
    states = reported;
    changed.accept(this);
  }

  public void close() {
    connected = false;
    changed.accept(this);
  }

  @Override
  public boolean connected() {
    return connected;
  }

  @Override
  public Progress progress() {
    return progress;
  }

  Bodies.States states() {
    return states;
  }

  private static List<Remark> remarks(List<Bodies.Note> notes, ToLongFunction<String> uids) {
    return notes.stream().limit(MOST_REMARKS).map(note -> remark(note, uids)).toList();
  }

  private static Remark remark(Bodies.Note note, ToLongFunction<String> uids) {
    return note.tenant() == null
        ? new Remark(0, null, cut(note.message()))
        : new Remark(uids.applyAsLong(note.tenant()), cut(note.tenant()), cut(note.message()));
  }

  private static String cut(String text) {
    return text.length() <= REMARK_LENGTH ? text : text.substring(0, REMARK_LENGTH) + "…";
  }
}

package pass.controller.southbound;

import io.netty.buffer.ByteBuf;
import java.util.List;
import pass.controller.protocol.GroupHeader;

/**
 * Writes a group in slices, each once the socket has taken the one before. So a slow agent holds
 * one slice of our memory, and other writes and other agents get their turn in between.
 */
final class GroupWriter {
  private static final int SLICE_BYTES = 16 << 10;

  private final Connection connection;
  private final long device;
  private final long id;
  private final List<Part> parts;
  private final Runnable done;
  private int written;

  GroupWriter(Connection connection, long device, long id, List<Part> parts, Runnable done) {
    this.connection = connection;
    this.device = device;
    this.id = id;
    this.parts = parts;
    this.done = done;
  }

  void write() {
    if (written == parts.size()) {
      done.run();
      return;
    }
    ByteBuf slice = connection.buffer();
    while (written < parts.size() && slice.readableBytes() < SLICE_BYTES) {
      Part part = parts.get(written++);
      var header =
          new GroupHeader(device, part.type(), part.operation(), id, parts.size(), written);
      part.payload().writePart(header, slice);
    }
    connection.write(slice, this::write);
  }
}

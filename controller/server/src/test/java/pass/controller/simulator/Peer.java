package pass.controller.simulator;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Optional;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Frame;
import pass.controller.protocol.FrameDecoder;
import pass.controller.protocol.Groups;
import pass.controller.protocol.Limits;
import pass.controller.protocol.Message;
import pass.controller.protocol.Payload;

/** The agent's end of one connection, frame by frame. */
public final class Peer implements AutoCloseable {
  private static final int PATIENCE_MILLIS = 60_000;

  /** The controller sent an {@code error}. */
  public static final class Refused extends IOException {
    private static final long serialVersionUID = 1;

    Refused(Frame error) {
      super(error.body());
    }
  }

  private final Socket tcp = new Socket();
  private final Socket tls;
  private final byte[] buffer = new byte[16 << 10];
  private final EmbeddedChannel decoder =
      new EmbeddedChannel(new FrameDecoder().welcomed(bytes -> true));
  private final Groups groups = new Groups(Limits.GROUP_BYTES);

  public Peer(InetSocketAddress controller, Identity identity)
      throws IOException, GeneralSecurityException {
    tcp.setTcpNoDelay(true);
    tcp.setSoTimeout(PATIENCE_MILLIS);
    tcp.connect(controller, PATIENCE_MILLIS);
    tls = identity.tls().getSocketFactory().createSocket(tcp, null, controller.getPort(), true);
  }

  public void send(Message message, Object body) throws IOException {
    send(message, Payload.of(body));
  }

  public void send(Message message, Payload payload) throws IOException {
    sendBytes(ByteBufUtil.getBytes(payload.writeFrame(message, Unpooled.buffer())));
  }

  /** Copies of a frame in one write, which no reply can come between. */
  public void sendAtOnce(int copies, Message message, Object body) throws IOException {
    var bytes = Unpooled.buffer();
    for (int copy = 0; copy < copies; copy++) {
      Payload.of(body).writeFrame(message, bytes);
    }
    sendBytes(ByteBufUtil.getBytes(bytes));
  }

  public synchronized void sendBytes(byte[] bytes) throws IOException {
    tls.getOutputStream().write(bytes);
  }

  public Frame next() throws IOException {
    while (decoder.inboundMessages().isEmpty()) {
      awaitBytes();
    }
    Frame frame = decoder.readInbound();
    if (frame.message() == Message.ERROR) {
      throw new Refused(frame);
    }
    return frame;
  }

  public void awaitBytes() throws IOException {
    int size = tls.getInputStream().read(buffer);
    if (size < 0) {
      throw new EOFException("the controller closed the connection");
    }
    decoder.writeInbound(Unpooled.copiedBuffer(buffer, 0, size));
  }

  /** Passes over all other messages. */
  public Frame expect(Message message) throws IOException {
    Frame frame = next();
    while (frame.message() != message) {
      frame = next();
    }
    return frame;
  }

  /** The next whole group, of state or of rule text. */
  public List<Frame> nextGroup() throws IOException {
    Optional<List<Frame>> group = Optional.empty();
    while (group.isEmpty()) {
      group = collect(next());
    }
    return group.get();
  }

  public List<Frame> applyNextGroup(Bodies.Note... errors) throws IOException {
    List<Frame> group = nextGroup();
    send(
        Message.APPLIED, new Bodies.Applied(group.get(0).group().id(), List.of(errors), List.of()));
    return group;
  }

  Optional<List<Frame>> collect(Frame frame) {
    return frame.group() == null ? Optional.empty() : groups.add(frame);
  }

  /** Waits for a TLS record and takes it off the wire unread, which spoils the connection. */
  public int sizeOfNextRecord() throws IOException {
    byte[] header = tcp.getInputStream().readNBytes(5);
    return header.length + ((header[3] & 0xff) << 8 | (header[4] & 0xff));
  }

  @Override
  public void close() throws IOException {
    tcp.close();
  }
}

package pass.controller.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;

/** Feeds bytes to a decoder. */
final class Wire {
  private Wire() {}

  static FrameDecoder welcomed() {
    return new FrameDecoder().welcomed(bytes -> true);
  }

  static List<Frame> read(byte[]... pieces) {
    return read(welcomed(), pieces);
  }

  static List<Frame> read(FrameDecoder decoder, byte[]... pieces) {
    var channel = new EmbeddedChannel(decoder);
    for (byte[] piece : pieces) {
      channel.writeInbound(Unpooled.wrappedBuffer(piece));
    }
    List<Frame> frames = new ArrayList<>();
    for (Object read : channel.inboundMessages()) {
      frames.add(read instanceof SealedFrame sealed ? sealed.open() : (Frame) read);
    }
    channel.finishAndReleaseAll();
    return frames;
  }

  static byte[] write(Frame frame) {
    Payload payload = Payload.ofJson(frame.body());
    ByteBuf out = Unpooled.buffer();
    return ByteBufUtil.getBytes(
        frame.group() == null
            ? payload.writeFrame(frame.message(), out)
            : payload.writePart(frame.group(), out));
  }

  /** A ping with any body. */
  static byte[] ping(int flags, byte[] body) {
    ByteBuf out = Unpooled.buffer().writeBytes(new byte[] {1, 1, 5, (byte) flags});
    return ByteBufUtil.getBytes(out.writeInt(body.length).writeBytes(body));
  }
}

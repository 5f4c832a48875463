package pass.controller.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a byte stream into {@link Frame}s. A session's alerts, which come in bulk, are {@link
 * SealedFrame}s. After a {@link Fault} it reads no more.
 */
public final class FrameDecoder extends ByteToMessageDecoder {
  /** Lets a reader that is short of room leave a frame of alerts, and all behind it, unread. */
  public interface Gate {
    /** After a no, call {@link #resume}. */
    boolean admits(int bytes);
  }

  private @Nullable Gate gate;
  private boolean held;
  private int frameLimit = Limits.FRAME_BYTES_BEFORE_WELCOME;
  private int inflatedLimit = Limits.FRAME_BYTES_BEFORE_WELCOME;
  private boolean broken;

  /** Lifts the limit that holds before {@code welcome}. */
  public FrameDecoder welcomed(Gate gate) {
    this.gate = gate;
    frameLimit = Limits.FRAME_BYTES;
    return authenticated();
  }

  /** A known device's {@code hello} may need compression to fit; a stranger's frames do not. */
  public FrameDecoder authenticated() {
    inflatedLimit = Limits.INFLATED_BYTES;
    return this;
  }

  public boolean isHeld() {
    return held;
  }

  /** Asks the gate again. */
  public void resume(Channel channel) {
    held = false;
    channel.config().setAutoRead(true);
    try {
      channelRead(channel.pipeline().context(this), Unpooled.EMPTY_BUFFER);
    } catch (Exception e) {
      channel.pipeline().fireExceptionCaught(e);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) throws Exception {
    if (held) {
      context.fireChannelReadComplete(); // The base class would ask for more bytes.
    } else {
      super.channelReadComplete(context);
    }
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (broken) {
      in.skipBytes(in.readableBytes());
      return;
    }
    try {
      if (!held && hasFrame(in) && isAdmitted(context, in)) {
        out.add(read(in));
      }
    } catch (Fault fault) {
      broken = true;
      context.fireExceptionCaught(fault);
    }
  }

  /** Judges the header at once, so that nobody can make us wait for a frame that we refuse. */
  private boolean hasFrame(ByteBuf in) {
    if (in.readableBytes() < Frame.HEADER_BYTES) {
      return false;
    }
    int start = in.readerIndex();
    int version = in.getUnsignedByte(start);
    long length = in.getUnsignedInt(start + 4);
    if (version != Limits.VERSION) {
      throw new Fault(Fault.Code.VERSION, "version: " + version + " is not " + Limits.VERSION);
    }
    if ((in.getByte(start + 3) & ~Frame.COMPRESSED) != 0) {
      throw Fault.malformed("flags", "an unknown one is set");
    }
    if (length > frameLimit) {
      throw Fault.malformed("length", length + " bytes are more than " + frameLimit);
    }
    return in.readableBytes() >= Frame.HEADER_BYTES + length;
  }

  private boolean isAdmitted(ChannelHandlerContext context, ByteBuf in) {
    int start = in.readerIndex();
    Message message = Message.of(in.getUnsignedByte(start + 1), in.getUnsignedByte(start + 2));
    held = staysSealed(message) && !gate.admits(in.getInt(start + 4));
    if (held) {
      context.channel().config().setAutoRead(false);
    }
    return !held;
  }

  private boolean staysSealed(Message message) {
    return gate != null && message == Message.ALERTS;
  }

  private Object read(ByteBuf in) {
    in.skipBytes(1);
    Message message = Message.of(in.readUnsignedByte(), in.readUnsignedByte());
    boolean compressed = in.readByte() == Frame.COMPRESSED;
    ByteBuf rest = in.readSlice(in.readInt());
    if (staysSealed(message)) {
      return new SealedFrame(message, compressed, ByteBufUtil.getBytes(rest));
    }
    GroupHeader group = message.isPart() ? GroupHeader.read(message, rest) : null;
    return Frame.open(message, group, compressed, rest.nioBuffer(), inflatedLimit);
  }
}

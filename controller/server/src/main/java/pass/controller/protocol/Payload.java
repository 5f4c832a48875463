package pass.controller.protocol;

import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A body ready for the wire: encoded once, however many connections it goes to. */
public final class Payload {
  /** Up to here a part fits a TLS record of 400 bytes as it is. */
  private static final int WORTH_COMPRESSING = 330;

  public static final Payload EMPTY = of(Map.of());

  private final byte[] bytes;
  private final boolean compressed;

  private Payload(byte[] json) {
    byte[] small = json.length > WORTH_COMPRESSING ? Zlib.deflate(json) : json;
    compressed = small.length < json.length;
    bytes = compressed ? small : json;
    if (json.length > Limits.INFLATED_BYTES
        || bytes.length > Limits.FRAME_BYTES - GroupHeader.BYTES) {
      throw new IllegalArgumentException("a body of " + json.length + " bytes fits no frame");
    }
  }

  public static Payload of(Object body) {
    return new Payload(BodyJson.write(body));
  }

  public static Payload ofJson(String json) {
    return new Payload(json.getBytes(StandardCharsets.UTF_8));
  }

  public int size() {
    return bytes.length;
  }

  public ByteBuf writeFrame(Message message, ByteBuf out) {
    return write(message, null, out);
  }

  public ByteBuf writePart(GroupHeader group, ByteBuf out) {
    return write(group.type().message, group, out);
  }

  private ByteBuf write(Message message, @Nullable GroupHeader group, ByteBuf out) {
    out.writeByte(Limits.VERSION).writeByte(message.protocol).writeByte(message.number);
    out.writeByte(compressed ? Frame.COMPRESSED : 0);
    out.writeInt(bytes.length + (group == null ? 0 : GroupHeader.BYTES));
    if (group != null) {
      group.write(out);
    }
    return out.writeBytes(bytes);
  }
}

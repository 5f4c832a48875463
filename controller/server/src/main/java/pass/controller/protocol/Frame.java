package pass.controller.protocol;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A frame that was read. Its body is known to be one JSON object within the limits. */
public record Frame(Message message, @Nullable GroupHeader group, String body) {
  static final int HEADER_BYTES = 8;
  static final int COMPRESSED = 1;

  static Frame open(
      Message message,
      @Nullable GroupHeader group,
      boolean compressed,
      ByteBuffer body,
      int inflatedLimit) {
    return new Frame(
        message, group, BodyJson.checked(compressed ? Zlib.inflate(body, inflatedLimit) : body));
  }

  /** The body as one of {@link Bodies}. */
  public <T> T as(Class<T> type) {
    return BodyJson.read(message, body, type);
  }
}

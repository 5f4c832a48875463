package pass.controller.protocol;

import org.jspecify.annotations.Nullable;

/** A frame that was read. Its body is known to be one JSON object within the limits. */
public record Frame(Message message, @Nullable GroupHeader group, String body) {
  static final int HEADER_BYTES = 8;
  static final int COMPRESSED = 1;

  /** The body as one of {@link Bodies}. */
  public <T> T as(Class<T> type) {
    return BodyJson.read(message, body, type);
  }
}

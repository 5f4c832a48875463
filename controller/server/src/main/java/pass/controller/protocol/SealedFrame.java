package pass.controller.protocol;

import java.nio.ByteBuffer;

/** A frame with its body as it came: small while it waits, and opened on whichever thread. */
public final class SealedFrame {
  private final Message message;
  private final boolean compressed;
  private final byte[] body;

  SealedFrame(Message message, boolean compressed, byte[] body) {
    this.message = message;
    this.compressed = compressed;
    this.body = body;
  }

  public int size() {
    return body.length;
  }

  public Frame open() {
    return Frame.open(message, null, compressed, ByteBuffer.wrap(body), Limits.INFLATED_BYTES);
  }
}

package pass.controller.protocol;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

final class Zlib {
  private static final int STEP = 8192;

  private Zlib() {}

  /** Stops at the limit, so a bomb costs no more than the largest honest body. */
  static ByteBuffer inflate(ByteBuffer compressed, int limit) {
    var inflater = new Inflater();
    try {
      inflater.setInput(compressed);
      var out = new ByteArrayOutputStream();
      byte[] step = new byte[STEP];
      while (!inflater.finished()) {
        int size = inflater.inflate(step);
        if (size == 0 && !inflater.finished()) {
          throw Fault.malformed("zlib", "the stream is cut short");
        }
        if (out.size() + size > limit) {
          throw Fault.malformed("zlib", "the body inflates to more than " + limit + " bytes");
        }
        out.write(step, 0, size);
      }
      if (inflater.getRemaining() > 0) {
        throw Fault.malformed("zlib", "bytes follow the stream");
      }
      return ByteBuffer.wrap(out.toByteArray());
    } catch (DataFormatException e) {
      throw Fault.malformed("zlib", String.valueOf(e.getMessage()));
    } finally {
      inflater.end();
    }
  }

  static byte[] deflate(byte[] plain) {
    var deflater = new Deflater(Deflater.BEST_SPEED);
    try {
      deflater.setInput(plain);
      deflater.finish();
      var out = new ByteArrayOutputStream();
      byte[] step = new byte[STEP];
      while (!deflater.finished()) {
        out.write(step, 0, deflater.deflate(step));
      }
      return out.toByteArray();
    } finally {
      deflater.end();
    }
  }
}

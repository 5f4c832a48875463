package pass.controller.rulesets;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Large values go into the database compressed, so that no policy waits long behind one. */
final class Packed {
  private static final int BUFFER = 16 << 10;

  interface Writing {
    void to(OutputStream out) throws IOException;
  }

  interface Reading<T> {
    T from(InputStream in) throws IOException;
  }

  private Packed() {}

  static byte[] write(Writing writing) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes, BUFFER)) {
      writing.to(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static <T> T read(byte[] packed, Reading<T> reading) {
    try (var in = new GZIPInputStream(new ByteArrayInputStream(packed), BUFFER)) {
      return reading.from(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

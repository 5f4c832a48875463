package pass.controller.web;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.springframework.http.HttpStatus;

/** Refuses an upload that is too large, or so slow that it would hold its place for long. */
public final class Rationed extends InputStream {
  private final InputStream source;
  private final Duration patience;
  private final Problem tooLarge;
  private final long started = System.nanoTime();
  private long left;

  public Rationed(InputStream source, long mostBytes, Duration patience, Problem tooLarge) {
    this.source = source;
    this.left = mostBytes;
    this.patience = patience;
    this.tooLarge = tooLarge;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] buffer, int at, int most) throws IOException {
    int count = source.read(buffer, at, most);
    left -= Math.max(count, 0);
    if (left < 0) {
      throw tooLarge;
    } else if (System.nanoTime() - started >= patience.toNanos()) {
      throw new Problem(
          HttpStatus.REQUEST_TIMEOUT,
          "the upload took over the limit of %d s".formatted(patience.toSeconds()));
    }
    return count;
  }
}

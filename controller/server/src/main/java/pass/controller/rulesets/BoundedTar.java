package pass.controller.rulesets;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Bounds the work that the library does by itself on the way to the next member. */
final class BoundedTar extends TarArchiveInputStream {
  /** A sparse member that is passed over is read, with all its holes. */
  private static final int MOST_HOLE_MEBIBYTES = 128;

  /** Each header that extends the next one is a call within a call. */
  private static final int MOST_HEADERS = 16;

  private long bytesLeft;
  private int headers;

  BoundedTar(byte[] tar) {
    super(new ByteArrayInputStream(tar), "UTF-8");
    bytesLeft = tar.length + ((long) MOST_HOLE_MEBIBYTES << 20);
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count = super.read(into, offset, length);
    bytesLeft -= Math.max(0, count);
    if (bytesLeft < 0) {
      throw Unusable.tooLarge(
          "the archive's sparse members have over " + MOST_HOLE_MEBIBYTES + " MiB of holes");
    }
    return count;
  }

  @Override
  public TarArchiveEntry getNextEntry() throws IOException {
    if (++headers > MOST_HEADERS) {
      throw new Unusable("a member of the archive has more than " + MOST_HEADERS + " headers");
    }
    TarArchiveEntry member = super.getNextEntry();
    headers--;
    return member;
  }
}

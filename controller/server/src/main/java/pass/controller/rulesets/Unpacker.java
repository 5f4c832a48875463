package pass.controller.rulesets;

import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;
import pass.controller.web.Bodies;

/** From the bytes that were sent to the files of a rule set. It leaves encodings to the engine. */
record Unpacker(String noun, int mostSent, int mostUnpacked, int mostLines) {
  static final Unpacker SHARED = new Unpacker("rules", 64 << 20, 128 << 20, 1_000_000);
  static final Unpacker OWN = new Unpacker("rules", 8 << 20, 8 << 20, 100_000);

  /** The name of a file that came without one. */
  static final String LONE_FILE = "local.rules";

  /** Real feeds shrink 10 to 25 times. */
  private static final int MOST_RATIO = 200;

  private static final int ANY_RATIO_UP_TO = 4 << 20;
  private static final int MOST_XZ_KIB = 128 << 10;

  /** For a dataset. The quota has the last word on a small one. */
  static Unpacker ofValues(long quota) {
    int most = (int) Math.min(SHARED.mostUnpacked, Math.max(1 << 20, quota));
    return new Unpacker("values", most, most, Integer.MAX_VALUE);
  }

  /** One file, and no archive. */
  byte[] uploadText(HttpServletRequest request) throws IOException {
    byte[] sent = Bodies.read(request, mostSent);
    try {
      byte[] plain = isCompressed(sent) ? decompress(sent) : sent;
      if (isCompressed(plain)) {
        throw new Unusable("the file is compressed once more inside: compress only once");
      }
      return plain;
    } catch (Unusable e) {
      throw e.asProblem();
    }
  }

  Content upload(HttpServletRequest request) throws IOException {
    try {
      return unpack(Bodies.read(request, mostSent));
    } catch (Unusable e) {
      throw e.asProblem();
    }
  }

  Content unpack(byte[] sent) {
    if (sent.length > mostSent) {
      throw Unusable.tooLarge("the " + noun + " take more than " + (mostSent >> 20) + " MiB");
    }
    byte[] plain = isCompressed(sent) ? decompress(sent) : sent;
    if (startsWith(plain, 'P', 'K', 3, 4)) {
      throw new Unusable("this is a zip archive: send a .rules file or a .tar.gz");
    }
    List<RuleFile> files =
        TarArchiveInputStream.matches(plain, plain.length)
            ? Archive.ruleFiles(plain)
            : List.of(new RuleFile(LONE_FILE, plain));
    for (RuleFile file : files) {
      // The engine would unpack it, past the limits here.
      if (isCompressed(file.data())) {
        throw new Unusable(file.name() + " is compressed once more inside: compress only once");
      }
    }
    // Each may come back from the engine as an error a hundred times its size.
    if (files.stream().mapToLong(file -> lines(file.data())).sum() > mostLines) {
      throw Unusable.tooLarge("the rules have more than " + mostLines + " lines");
    }
    return Content.of(files);
  }

  private static int lines(byte[] text) {
    int feeds = 0;
    int returns = 0;
    for (byte b : text) {
      feeds += b == '\n' ? 1 : 0;
      returns += b == '\r' ? 1 : 0;
    }
    return Math.max(feeds, returns);
  }

  private byte[] decompress(byte[] sent) {
    long byRatio = Math.max(ANY_RATIO_UP_TO, (long) sent.length * MOST_RATIO);
    int most = (int) Math.min(mostUnpacked, byRatio);
    var source = new ByteArrayInputStream(sent);
    try (InputStream in =
        isGzip(sent) ? new GZIPInputStream(source) : new XZInputStream(source, MOST_XZ_KIB)) {
      byte[] plain = in.readNBytes(most);
      if (in.read() < 0) {
        return plain;
      }
    } catch (IOException e) {
      String why = e.getMessage() == null ? "it is cut short" : e.getMessage();
      throw new Unusable("the file cannot be decompressed: " + why);
    }
    throw Unusable.tooLarge(
        most == mostUnpacked
            ? "the " + noun + " take more than " + (most >> 20) + " MiB once decompressed"
            : "the file grows more than " + MOST_RATIO + " times when decompressed");
  }

  private static boolean isCompressed(byte[] data) {
    return isGzip(data) || startsWith(data, 0xfd, '7', 'z', 'X', 'Z', 0);
  }

  private static boolean isGzip(byte[] data) {
    return startsWith(data, 0x1f, 0x8b);
  }

  private static boolean startsWith(byte[] data, int... magic) {
    for (int i = 0; i < magic.length; i++) {
      if (i == data.length || data[i] != (byte) magic[i]) {
        return false;
      }
    }
    return true;
  }
}

package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** Builds rules, and the files that feeds ship them in. */
final class Archives {
  private Archives() {}

  static String rule(int sid) {
    return "alert tcp any any -> any any (msg:\"rule %d\"; content:\"marker%d\"; sid:%d;)\n"
        .formatted(sid, sid, sid);
  }

  static byte[] gzip(byte[] plain) {
    return Packed.write(out -> out.write(plain));
  }

  /** From each member's path and its text or bytes. A {@link TarArchiveEntry} has no content. */
  static byte[] tarGz(Object... members) {
    var bytes = new ByteArrayOutputStream();
    try (var tar = new TarArchiveOutputStream(bytes)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (int i = 0; i < members.length; i++) {
        if (members[i] instanceof TarArchiveEntry entry) {
          tar.putArchiveEntry(entry);
        } else {
          var entry = new TarArchiveEntry((String) members[i++], true);
          byte[] data = members[i] instanceof String s ? s.getBytes(UTF_8) : (byte[]) members[i];
          entry.setSize(data.length);
          tar.putArchiveEntry(entry);
          tar.write(data);
        }
        tar.closeArchiveEntry();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return gzip(bytes.toByteArray());
  }
}

package pass.ctl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Saves a reply's bytes. A file that is there stays until the new one is whole. */
final class Download {
  private Download() {}

  static void save(byte[] bytes, Path file) {
    Path partial = file.resolveSibling("." + UUID.randomUUID() + ".partial");
    try {
      if (Files.exists(file) && !Files.isRegularFile(file)) {
        Files.write(file, bytes); // Such as /dev/stdout, which must not be replaced.
      } else {
        Path target = Files.exists(file) ? file.toRealPath() : file;
        partial = target.resolveSibling(partial.getFileName());
        Files.move(Files.write(partial, bytes), target, ATOMIC_MOVE);
      }
    } catch (IOException e) {
      partial.toFile().delete();
      throw Failure.usage("cannot write %s: is its folder there, and writable?".formatted(file));
    }
  }
}

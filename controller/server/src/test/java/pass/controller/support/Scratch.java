package pass.controller.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.springframework.util.FileSystemUtils;

/** Directories and servers that last as long as the test run. */
public final class Scratch {
  private static final Deque<AutoCloseable> leftovers = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Scratch::cleanUp));
  }

  private Scratch() {}

  public static Path directory() {
    try {
      Path directory = Files.createTempDirectory("pass-test");
      atExit(() -> FileSystemUtils.deleteRecursively(directory));
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void atExit(AutoCloseable action) {
    leftovers.push(action);
  }

  private static void cleanUp() {
    for (AutoCloseable action : leftovers) {
      try {
        action.close();
      } catch (Exception e) {
        System.err.println("while cleaning up: " + e);
      }
    }
  }
}

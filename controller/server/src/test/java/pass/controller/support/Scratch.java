package pass.controller.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.FileSystemUtils;

/** Directories and servers that last as long as the test run. */
public final class Scratch {
  private static final int FIRST_PORT = 12_000;
  private static final int PORTS = 20_000;

  // Test runs at the same time start far apart.
  private static final AtomicInteger portsTaken =
      new AtomicInteger((int) (ProcessHandle.current().pid() * 1009 % PORTS));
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

  /** Below the ports that the kernel hands out, so no connection takes it before it is bound. */
  public static int freePort() {
    for (int tries = 0; tries < PORTS; tries++) {
      int port = FIRST_PORT + portsTaken.getAndIncrement() % PORTS;
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException inUse) {
        // The next one may be free.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    throw new IllegalStateException("no port is free");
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

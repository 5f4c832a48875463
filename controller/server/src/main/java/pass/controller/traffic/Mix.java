package pass.controller.traffic;

import static pass.controller.traffic.Talk.compressedPages;
import static pass.controller.traffic.Talk.lookups;
import static pass.controller.traffic.Talk.pages;
import static pass.controller.traffic.Talk.streams;
import static pass.controller.traffic.Talk.syns;
import static pass.controller.traffic.Talk.transfers;
import static pass.controller.traffic.Talk.trickles;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;

/** Traffic of known make-up. Each is the same on every run, and no two share their content. */
public final class Mix {
  /** {@code weight} is its share of the frames, and {@code flows} how many are open at once. */
  private record Part(int weight, int flows, Talk.Kind kind) {}

  private static final int ENDLESS = 1_000_000_000;
  private static final int SMALL = 32;

  public static final Mix TCP_SYN = new Mix("TCP SYN", new Part(1, 1, syns()));
  public static final Mix TCP_LATER = new Mix("later TCP", new Part(1, 32, transfers(SMALL)));
  public static final Mix UDP_FIRST = new Mix("first UDP", new Part(1, 1, lookups()));
  public static final Mix UDP_LATER =
      new Mix("later UDP", new Part(1, 32, streams(ENDLESS, SMALL)));
  public static final Mix BULK = new Mix("bulk", new Part(1, 32, pages(1, ENDLESS)));
  public static final Mix REQUESTS = new Mix("requests", new Part(1, 32, pages(4, 500)));
  public static final Mix VISITS = new Mix("visits", new Part(1, 32, pages(1, 500)));
  public static final Mix CROWD = new Mix("crowd", new Part(1, 1000, trickles(100, 200)));
  public static final Mix COMPRESSED = new Mix("compressed", new Part(1, 32, compressedPages(4)));

  /** Never used for a fit. */
  public static final List<Mix> HELD_OUT =
      List.of(
          new Mix(
              "four types alike",
              new Part(1, 1, syns()),
              new Part(1, 100, transfers(SMALL)),
              new Part(1, 1, lookups()),
              new Part(1, 100, streams(ENDLESS, SMALL))),
          new Mix(
              "SYN flood",
              new Part(90, 1, syns()),
              new Part(8, 20, pages(2, 50_000)),
              new Part(2, 1, lookups())),
          new Mix(
              "calls and lookups",
              new Part(70, 200, streams(3000, 172)),
              new Part(30, 1, lookups())),
          new Mix("short connections", new Part(1, 100, pages(1, 4000))),
          new Mix(
              "office",
              new Part(60, 50, pages(3, 30_000)),
              new Part(20, 4, pages(1, 5_000_000)),
              new Part(15, 10, streams(3000, 172)),
              new Part(4, 1, lookups()),
              new Part(1, 1, syns())),
          new Mix("one download", new Part(1, 1, pages(1, ENDLESS))));

  private final String name;
  private final List<Part> parts;

  private Mix(String name, Part... parts) {
    this.name = name;
    this.parts = List.of(parts);
  }

  public String name() {
    return name;
  }

  /** Stops at the first step that reaches one of the two limits. */
  public void write(Path file, int frames, long bytes) throws IOException {
    var random = new SplittableRandom(name.hashCode());
    Content content = new Content(random.split());
    List<Talk[]> open = parts.stream().map(part -> new Talk[part.flows]).toList();
    double[] served = new double[parts.size()];
    int flows = 0;
    try (OutputStream out = Files.newOutputStream(file)) {
      Wire wire = new Wire(out);
      while (wire.frames() < frames && wire.bytes() < bytes) {
        int next = indexOfLeast(served);
        Talk[] talks = open.get(next);
        int slot = random.nextInt(talks.length);
        if (talks[slot] == null) {
          talks[slot] = parts.get(next).kind.start(flows++, content);
        }
        int before = wire.frames();
        if (!talks[slot].step(wire)) {
          talks[slot] = null;
        }
        served[next] += (wire.frames() - before) / (double) parts.get(next).weight;
      }
      wire.flush();
    }
  }

  private static int indexOfLeast(double[] values) {
    int least = 0;
    for (int i = 1; i < values.length; i++) {
      least = values[i] < values[least] ? i : least;
    }
    return least;
  }
}

package pass.ctl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "plan",
    description = "Predict a device's top rate, for its own traffic or that of a capture.")
final class Planning extends Action implements Runnable {
  private static final int MOST_CAPTURE_MIB = 512;
  private static final String DEVICE = "Left out, the only one.";

  /** What both a forecast and a simulation are of. */
  static final class Subject {
    @Parameters(arity = "0..1", paramLabel = "DEVICE", description = DEVICE)
    String device;

    @Option(
        names = {"-r", "--capture"},
        paramLabel = "FILE",
        description = "Plan for this traffic: pcap or pcapng, also compressed.")
    Path capture;

    @Option(
        names = "--speed",
        paramLabel = "X",
        description = "Of one of the device's cores, over the controller's (1).")
    Double speed;
  }

  /** Each is left to the controller's default. */
  static final class Simulation {
    @Option(names = "--cards", description = "Cards behind hardware that tracks state, not cores.")
    boolean cards;

    @Option(names = "--sizes", paramLabel = "N,...", description = "How many (1,2,4,...,128).")
    String sizes;

    @Option(
        names = "--flow-sizes",
        paramLabel = "SIZE:WEIGHT,...",
        description = "In place of a capture, such as 20kb:99,50mb:1 (heavy-tailed).")
    String flowSizes;

    @Option(names = "--concurrent", paramLabel = "N", description = "Such flows at once (100).")
    Integer concurrent;

    @Option(
        names = "--load",
        paramLabel = "X",
        description = "For latency and buffers: the part of spreading's top rate (0.7).")
    Double load;

    @Option(names = "--jobs", paramLabel = "N", description = "The length of a run (100000).")
    Integer jobs;

    @Option(names = "--seed", paramLabel = "N", description = "The same gives the same (1).")
    Long seed;

    @Option(names = "--plots", paramLabel = "DIR", description = "Write four SVG plots there.")
    Path plots;
  }

  @Mixin private Subject subject;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Span.class,
      description = "Without a capture: how far back its counters are read (1h).")
  private Duration since;

  @Option(names = "--cores", paramLabel = "N", description = "Left out, the device's workers.")
  private Integer cores;

  @Option(
      names = "--io-nanos",
      paramLabel = "N",
      description = "What receiving and sending a packet costs the device (0).")
  private Double ioNanos;

  @Override
  public void run() {
    if (subject.capture != null && since != null) {
      throw Failure.usage("--since is for the device's counters, and not for a capture");
    }
    Request request =
        about(subject, "/plan")
            .query("cores", cores)
            .query("ioNanos", ioNanos)
            .query("seconds", since == null ? null : since.toSeconds());
    JsonNode forecast = send(request);
    session().print(forecast, () -> new PlanText(terminal()).forecast(forecast));
  }

  @Command(description = "Measure the rates with a device's rules, on the controller's machine.")
  void calibrate(
      @Parameters(arity = "0..1", paramLabel = "DEVICE", description = DEVICE) String device,
      @Option(
              names = "--policy",
              paramLabel = "NAME",
              description = "Whose rules. Left out, those of the busiest that inspects.")
          String policy,
      @Option(names = "--packets", paramLabel = "N", description = "In each capture (200000).")
          Integer packets,
      @Option(names = "--runs", paramLabel = "N", description = "Of each capture (3).")
          Integer runs) {
    refuseOwnArguments("calibrate");
    Request request =
        new Request("POST", pathOf(device) + "/calibration")
            .query("tenant", session().tenant().orElse(null))
            .query("policy", policy)
            .query("packets", packets)
            .query("runs", runs);
    show(calibrated(request));
  }

  @Command(description = "Show the latest calibration, with each model's errors.")
  void calibration(
      @Parameters(arity = "0..1", paramLabel = "DEVICE", description = DEVICE) String device) {
    refuseOwnArguments("calibration");
    show(api().get(pathOf(device) + "/calibration").json());
  }

  @Command(
      name = "scale-out",
      description = "Simulate 1 to 128 cores or cards, with flows pinned and spread.")
  void scaleOut(@Mixin Subject of, @Mixin Simulation options) throws IOException {
    refuseOwnArguments("scale-out");
    if (of.capture != null && (options.flowSizes != null || options.concurrent != null)) {
      throw Failure.usage("--flow-sizes and --concurrent stand in place of a capture");
    }
    if (options.plots != null) {
      Files.createDirectories(options.plots);
    }
    Request request =
        about(of, "/scale-out")
            .query("kind", options.cards ? "cards" : null)
            .query("sizes", options.sizes)
            .query("flowSizes", options.flowSizes)
            .query("concurrent", options.concurrent)
            .query("load", options.load)
            .query("jobs", options.jobs)
            .query("seed", options.seed);
    JsonNode study = send(request);
    session().print(study, () -> new PlanText(terminal()).scaleOut(study));
    if (options.plots != null) {
      for (Measure measure : Measure.values()) {
        Path file = options.plots.resolve(measure.file(study));
        Files.writeString(file, new Plot(study, measure).svg());
        terminal().note("wrote " + file);
      }
    }
  }

  /** They would be passed over in silence. */
  private void refuseOwnArguments(String subcommand) {
    if (Stream.of(subject.device, subject.capture, subject.speed, since, cores, ioNanos)
        .anyMatch(Objects::nonNull)) {
      throw Failure.usage("give the device and the options after " + subcommand);
    }
  }

  /** Calibrates the device first, if that has never been done. */
  private Request about(Subject of, String route) {
    if (of.capture != null) {
      vet(of.capture);
    }
    String path = pathOf(of.device);
    if (api().find(path + "/calibration").isEmpty()) {
      api().get(path);
      calibrated(new Request("POST", path + "/calibration"));
    }
    Request request = new Request("POST", path + route).query("speed", of.speed);
    return of.capture == null ? request : request.upload(of.capture);
  }

  private JsonNode calibrated(Request request) {
    terminal().note("calibrating, which takes about a minute");
    return api().send(request).json();
  }

  private void show(JsonNode calibration) {
    warnOf(calibration);
    session().print(calibration, () -> new PlanText(terminal()).calibration(calibration));
  }

  private JsonNode send(Request request) {
    JsonNode reply = api().send(request).json();
    warnOf(reply);
    return reply;
  }

  private void warnOf(JsonNode reply) {
    reply.path("warnings").forEach(each -> terminal().note("warning: " + each.asString()));
  }

  private String pathOf(String device) {
    if (device != null) {
      return "/devices" + Request.segment(device);
    }
    JsonNode devices = api().list("/devices", 2);
    if (devices.size() != 1) {
      throw Failure.usage(
          devices.isEmpty() ? "there is no device: passctl create device NAME" : "name a device");
    }
    return pathOf(devices.get(0).path("name").asString());
  }

  private static void vet(Path capture) {
    if (!Files.isRegularFile(capture) || !Files.isReadable(capture)) {
      throw Failure.usage("cannot read the file " + capture);
    }
    long size = capture.toFile().length();
    if (size == 0 || size > (long) MOST_CAPTURE_MIB << 20) {
      throw Failure.usage(
          capture + (size == 0 ? " is empty" : " is over %d MiB".formatted(MOST_CAPTURE_MIB)));
    }
  }
}

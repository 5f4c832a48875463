package pass.controller.planning;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.counters.DeviceTraffic;
import pass.controller.devices.Devices;
import pass.controller.simulation.Kind;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Planning")
@RequestMapping("/api/v1/devices/{name}")
final class PlanRoutes {
  private static final int MOST_CORES = 256;
  private static final int MOST_SIZE = 128;
  private static final int MOST_SIZES = 12;
  private static final String SPEED = "Of one of the device's cores, over the controller's";

  private final Devices devices;
  private final DeviceTraffic traffic;
  private final Planner planner;

  PlanRoutes(Devices devices, DeviceTraffic traffic, Planner planner) {
    this.devices = devices;
    this.traffic = traffic;
    this.planner = planner;
  }

  @GetMapping("/calibration")
  @Operation(summary = "Show a device's rates, and each model's error on the measured mixes")
  Calibration getCalibration(@PathVariable String name) {
    return planner.calibration(named(name));
  }

  @PostMapping("/calibration")
  @Operation(summary = "Measure the rates with a device's rules. It takes about a minute")
  Calibration calibrate(
      Caller caller,
      @PathVariable String name,
      @Parameter(description = "Consider only this tenant's policies")
          @RequestParam(required = false)
          @Nullable String tenant,
      @Parameter(description = "Left out, the busiest that inspects")
          @RequestParam(required = false)
          @Nullable String policy,
      @Parameter(description = "In each capture") @RequestParam(defaultValue = "200000")
          int packets,
      @Parameter(description = "Of each capture") @RequestParam(defaultValue = "3") int runs)
      throws IOException {
    require("packets", packets, 1000, 1_000_000);
    require("runs", runs, 1, 9);
    return planner.calibrate(caller, named(name), tenant, policy, packets, runs);
  }

  @PostMapping("/plan")
  @Operation(summary = "Predict the top rate for a capture's traffic, or without one the device's")
  @RequestBody(
      content =
          @Content(
              mediaType = MediaType.APPLICATION_OCTET_STREAM_VALUE,
              schema = @Schema(type = "string", format = "binary")))
  Forecast plan(
      @PathVariable String name,
      @Parameter(description = "Left out, the device's workers") @RequestParam(required = false)
          @Nullable Integer cores,
      @Parameter(description = SPEED) @RequestParam(defaultValue = "1") double speed,
      @Parameter(description = "What receiving and sending a packet costs")
          @RequestParam(defaultValue = "0")
          double ioNanos,
      @Parameter(description = "Of the counters") @RequestParam(defaultValue = "3600") int seconds,
      HttpServletRequest request)
      throws IOException {
    try (Upload upload = new Upload(request)) {
      Subject device = named(name);
      int count = cores == null ? Math.min(MOST_CORES, traffic.workers(device.id())) : cores;
      require("cores", count, 1, MOST_CORES);
      require("speed", speed, 0.01, 1000);
      require("ioNanos", ioNanos, 0, 1_000_000);
      require("seconds", seconds, 1, DeviceTraffic.MOST_SECONDS);
      var hardware = new Hardware(count, speed, ioNanos);
      Basis basis = planner.basis(device);
      Optional<InputStream> capture = upload.capture();
      return capture.isPresent()
          ? planner.forecast(basis, hardware, capture.get())
          : Forecast.ofCounters(basis, hardware, traffic.ofTheLast(device.id(), seconds));
    }
  }

  @PostMapping("/scale-out")
  @Operation(summary = "Simulate more cores or cards, on a capture or without one on flowSizes")
  @RequestBody(
      content =
          @Content(
              mediaType = MediaType.APPLICATION_OCTET_STREAM_VALUE,
              schema = @Schema(type = "string", format = "binary")))
  ScaleOut scaleOut(
      @PathVariable String name,
      @Parameter(description = "cores or cards") @RequestParam(defaultValue = "cores") String kind,
      @Parameter(description = "How many of them")
          @RequestParam(defaultValue = "1,2,4,8,16,32,50,64,128")
          List<Integer> sizes,
      @Parameter(description = SPEED) @RequestParam(defaultValue = "1") double speed,
      @Parameter(description = "For latency and buffers: the part of spreading's top rate")
          @RequestParam(defaultValue = "0.7")
          double load,
      @Parameter(description = "Sizes and their weights")
          @RequestParam(defaultValue = FlowSizes.HEAVY_TAILED)
          String flowSizes,
      @Parameter(description = "How many of those flows are open at once, on average")
          @RequestParam(defaultValue = "100")
          int concurrent,
      @Parameter(description = "The length of a run") @RequestParam(defaultValue = "100000")
          int jobs,
      @RequestParam(defaultValue = "1") long seed,
      HttpServletRequest request)
      throws IOException {
    try (Upload upload = new Upload(request)) {
      require("the number of sizes", sizes.size(), 1, MOST_SIZES);
      sizes.forEach(size -> require("each of sizes", size == null ? 0 : size, 1, MOST_SIZE));
      require("speed", speed, 0.01, 1000);
      require("load", load, 0.01, 1);
      require("concurrent", concurrent, 1, 1_000_000);
      require("jobs", jobs, 1000, ScaleOut.MOST_JOBS);
      Kind unit = kindOf(kind);
      FlowSizes distribution = FlowSizes.parse(flowSizes);
      List<Integer> rising = sizes.stream().distinct().sorted().toList();
      var question =
          new ScaleOut.Question(planner.basis(named(name)), unit, rising, speed, load, jobs, seed);
      Optional<InputStream> capture = upload.capture();
      return capture.isPresent()
          ? planner.scaleOut(question, capture.get())
          : planner.scaleOut(question, distribution, concurrent);
    }
  }

  private Subject named(String name) {
    return new Subject(
        devices.idOf(name).orElseThrow(() -> Problem.notFound("device", name)), name);
  }

  private static Kind kindOf(String kind) {
    return switch (kind) {
      case "cores" -> Kind.CORES;
      case "cards" -> Kind.CARDS;
      default -> throw Problem.badRequest("kind is cores or cards");
    };
  }

  // Written so that NaN fails it.
  private static void require(String name, double value, double least, double most) {
    if (!(value >= least && value <= most)) {
      throw Problem.badRequest(
          "%s is a number from %s to %s".formatted(name, plain(least), plain(most)));
    }
  }

  private static String plain(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }
}

package pass.controller.planning;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.stream.Stream;
import pass.controller.simulation.Cost;
import pass.controller.simulation.Stage;
import pass.controller.simulation.Workload;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;

/** A capture's flows, as the engine has recorded them. */
record FlowLog(List<Entry> entries) {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSZ");

  /** Times are in seconds, and bytes are those on the wire. */
  record Entry(boolean isTcp, double start, double end, long packets, long bytes) {}

  static FlowLog read(Path eve) throws IOException {
    try (Stream<String> lines = Files.lines(eve)) {
      List<Entry> entries =
          lines
              .filter(line -> line.contains("\"event_type\":\"flow\""))
              .map(line -> entry(Json.parse(line)))
              .toList();
      if (entries.isEmpty()) {
        throw Problem.invalid(null, "the capture has no flow to simulate");
      }
      return new FlowLog(entries);
    }
  }

  /** The records tell nothing but packets and bytes, so each flow gets its part of the whole. */
  private Workload priced(Prices prices, Counts whole) {
    double bytes = entries.stream().mapToDouble(Entry::bytes).sum();
    double packets = entries.stream().mapToDouble(Entry::packets).sum();
    double tcpPackets = entries.stream().filter(Entry::isTcp).mapToDouble(Entry::packets).sum();
    Stream<Workload.Flow> flows =
        entries.stream()
            .map(
                flow -> {
                  double payload = whole.payloadBytes() * flow.bytes / Math.max(1, bytes);
                  Counts counts =
                      flow.isTcp
                          ? Counts.ofTcpFlow(
                              flow.packets,
                              payload,
                              whole.tcpMessages() * flow.packets / tcpPackets)
                          : Counts.ofDatagrams(flow.packets, payload);
                  double jobs = whole.jobs() * flow.packets / packets;
                  double decoded = whole.decodedBytes() * flow.bytes / Math.max(1, bytes);
                  Cost cost = prices.of(counts.making(jobs, decoded));
                  return new Workload.Flow(flow.start, flow.end, flow.packets, flow.bytes, cost);
                });
    return new Workload(flows.toList(), Double.POSITIVE_INFINITY);
  }

  /** The same, but the prices only divide among the flows what each stage was seen to cost. */
  Workload measured(Prices prices, Sample sample) {
    Workload priced = priced(prices, sample.counts());
    Cost sum = priced.flows().stream().map(Workload.Flow::cost).reduce(Cost.NONE, Cost::plus);
    Cost real = sample.cost();
    List<Workload.Flow> flows =
        priced.flows().stream()
            .map(flow -> flow.costing(Cost.of(at -> real.in(at) * part(flow.cost(), sum, at))))
            .toList();
    return new Workload(flows, priced.period());
  }

  private static double part(Cost cost, Cost sum, Stage stage) {
    return sum.in(stage) > 0 ? cost.in(stage) / sum.in(stage) : cost.total() / sum.total();
  }

  private static Entry entry(JsonNode record) {
    JsonNode flow = record.required("flow");
    return new Entry(
        record.path("proto").asString("").equals("TCP"),
        seconds(flow.required("start")),
        seconds(flow.required("end")),
        flow.required("pkts_toserver").asLong() + flow.required("pkts_toclient").asLong(),
        flow.required("bytes_toserver").asLong() + flow.required("bytes_toclient").asLong());
  }

  private static double seconds(JsonNode time) {
    Duration since = Duration.between(Instant.EPOCH, TIME.parse(time.asString(), Instant::from));
    return since.toSeconds() + since.toNanosPart() * 1e-9;
  }
}

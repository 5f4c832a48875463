package pass.ctl;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The planner's replies, for people. */
record PlanText(Terminal terminal) {
  private static final List<Map.Entry<String, String>> TYPES =
      List.of(
          Map.entry("tcpSyn", "TCP SYN"),
          Map.entry("tcpLater", "later TCP"),
          Map.entry("udpFirst", "first UDP"),
          Map.entry("udpLater", "later UDP"),
          Map.entry("other", "other"));

  void calibration(JsonNode calibration) {
    JsonNode rules = calibration.path("rules");
    String owner = rules.path("tenant").stringValueOpt().map(name -> name + "/").orElse("");
    terminal.say(
        "One core of the controller, with the %d rules of policy %s%s"
            .formatted(rules.path("loaded").asLong(0), owner, rules.path("policy").asString("")));
    terminal.say("Rates    " + byType(calibration.path("rates"), PlanText::rate));
    Function<String, String> price =
        unit -> Figures.of(calibration.path("nanosPer" + unit).asDouble(0) * 1e-9, "s");
    terminal.say(
        "Payload  %s a byte, %s a message, %s a conversation"
            .formatted(price.apply("Byte"), price.apply("Message"), price.apply("Conversation")));
    terminal.say(
        "         %s a job, %s a decoded byte"
            .formatted(price.apply("Job"), price.apply("DecodedByte")));
    terminal.say("");
    terminal.say("Each model's error on mixes that it was not fitted to");
    table("mix measured types bytes messages", calibration.path("mixes"), PlanText::mix);
    checks(calibration.path("checks"));
  }

  void forecast(JsonNode forecast) {
    terminal.say(
        "Traffic  %d packets from the %s, of %d bytes with %d of inspected payload"
            .formatted(
                forecast.path("packets").asLong(0),
                forecast.path("source").asString(""),
                Math.round(forecast.path("bytesPerPacket").asDouble(0)),
                Math.round(forecast.path("payloadBytesPerPacket").asDouble(0))));
    terminal.say(
        "Shares   " + byType(forecast.path("shares"), part -> Figures.share(part.asDouble(0))));
    if (forecast.has("peak")) {
      terminal.say(
          "Peak     %s, which is %s of the top rate"
              .formatted(
                  rate(forecast.at("/peak/packetsPerSecond")),
                  Figures.share(forecast.at("/peak/load").asDouble(0))));
    }
    int cores = forecast.path("cores").asInt(1);
    terminal.say("");
    terminal.say("Top rate on %d %s".formatted(cores, cores == 1 ? "core" : "cores"));
    var rows = Json.MAPPER.createArrayNode().addAll(forecast.path("predictions").values());
    if (forecast.path("measured") instanceof ObjectNode measured) {
      rows.add(measured.deepCopy().put("model", "(measured)"));
    }
    table(
        forecast.has("measured") ? "model packets bits error" : "model packets bits",
        rows,
        row ->
            Json.of(
                "model", row.path("model"),
                "packets", rate(row.path("packetsPerSecond")),
                "bits", Measure.THROUGHPUT.show(Measure.THROUGHPUT.at(row)),
                "error", error(row)));
  }

  void scaleOut(JsonNode study) {
    String units = Measure.units(study);
    terminal.say(
        "SIMULATED, with %d flows from the %s and seed %d. Latency, loss and buffer are at %s load"
            .formatted(
                study.path("flows").asLong(0),
                study.path("source").asString(""),
                study.path("seed").asLong(0),
                Figures.percent(study.path("load").asDouble(0))));
    var rows = Json.MAPPER.createArrayNode();
    for (int i = 0; i < study.at("/series/0/points").size(); i++) {
      for (JsonNode series : study.path("series")) {
        JsonNode point = series.path("points").path(i);
        ObjectNode row = rows.addObject().put("strategy", Measure.strategy(series));
        row.put("lost", Figures.share(point.path("lost").asDouble(0)));
        row.set(units, point.path("size"));
        for (Measure measure : Measure.values()) {
          row.put(measure.name(), measure.show(measure.at(point)));
        }
      }
    }
    table(units + " strategy THROUGHPUT UTILISATION P99=LATENCY lost REORDER", rows, row -> row);
    Function<String, String> gain = name -> Figures.times(study.at("/gains/" + name).asDouble(0));
    terminal.say("");
    terminal.say(
        "Spreading carries %s what pinning does: hash %s, round robin %s, least loaded %s"
            .formatted(
                gain.apply("mean"),
                gain.apply("hash"),
                gain.apply("roundRobin"),
                gain.apply("leastLoaded")));
    checks(study.path("checks"));
  }

  private void checks(JsonNode checks) {
    terminal.say("");
    terminal.say("The simulation against the engine, by the clock, given the costs of one worker.");
    terminal.say("From flow sizes it has only the model's prices, and so their errors on top.");
    table(
        "traffic workers measured simulated error",
        checks,
        check ->
            Json.of(
                "traffic", check.path("name"),
                "workers", check.path("workers"),
                "measured", rate(check.path("measured")),
                "simulated", rate(check.path("simulated")),
                "error", error(check)));
  }

  private void table(String columns, JsonNode items, Function<JsonNode, JsonNode> row) {
    new Table(terminal, columns).print(items.valueStream().map(row).toList());
  }

  private static JsonNode mix(JsonNode mix) {
    ObjectNode row = Json.of("mix", mix.path("name"), "measured", rate(mix.path("measured")));
    mix.path("predictions").forEach(each -> row.put(each.path("model").asString(""), error(each)));
    return row;
  }

  private static String byType(JsonNode values, Function<JsonNode, String> show) {
    return TYPES.stream()
        .filter(type -> values.has(type.getKey()))
        .map(type -> type.getValue() + " " + show.apply(values.get(type.getKey())))
        .collect(Collectors.joining(", "));
  }

  private static String rate(JsonNode packetsPerSecond) {
    return Figures.of(packetsPerSecond.asDouble(0), "pkt/s");
  }

  private static String error(JsonNode row) {
    return row.has("error") ? Figures.error(row.get("error").asDouble(0)) : null;
  }
}

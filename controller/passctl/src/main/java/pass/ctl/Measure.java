package pass.ctl;

import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** What is tabled and plotted of a simulation. */
enum Measure {
  THROUGHPUT("bitsPerSecond", "Throughput without loss", "bit/s"),
  UTILISATION("utilisation", "Utilisation at that throughput", "%"),
  LATENCY("p99Seconds", "Latency under load, 99th percentile", "s"),
  REORDER("reorderBytes", "Reorder buffer under load, peak", "B");

  final String title;
  private final String member;
  private final String unit;

  Measure(String member, String title, String unit) {
    this.member = member;
    this.title = title;
    this.unit = unit;
  }

  double at(JsonNode point) {
    return point.path(member).asDouble(0);
  }

  String show(double value) {
    return this == UTILISATION ? Figures.percent(value) : Figures.of(value, unit);
  }

  boolean isLogarithmic() {
    return this == THROUGHPUT || this == LATENCY;
  }

  String file(JsonNode study) {
    return "%s-%s.svg".formatted(units(study), name().toLowerCase(Locale.ROOT));
  }

  /** One of two words whatever the server says, since it goes into file names and markup. */
  static String units(JsonNode study) {
    return study.path("kind").asString("").equals("cards") ? "cards" : "cores";
  }

  /** Likewise only letters: "least loaded" of leastLoaded. */
  static String strategy(JsonNode series) {
    String name = series.path("strategy").asString("").replaceAll("[^A-Za-z]", "");
    return name.replaceAll("[A-Z]", " $0").toLowerCase(Locale.ROOT);
  }
}

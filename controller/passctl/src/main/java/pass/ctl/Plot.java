package pass.ctl;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** One measure of a simulation over its sizes, as SVG that follows the reader's colour scheme. */
final class Plot {
  private static final int WIDTH = 480;
  private static final int HEIGHT = 330;
  private static final int LEFT = 84;
  private static final int RIGHT = WIDTH - 22;
  private static final int TOP = 66;
  private static final int BOTTOM = HEIGHT - 46;
  private static final int LABEL_ROOM = 16;

  // It has its own background, so it is also readable on a page of the other scheme. Lines differ
  // in their dashes too, since they often coincide.
  private static final String STYLE =
      """
      svg { font: 12px sans-serif; color: #1f2328 }
      .paper { fill: #fff } text { fill: currentColor } .title { font-size: 14px; font-weight: 600 }
      .grid { stroke: currentColor; opacity: .18 } circle { fill: currentColor }
      polyline { fill: none; stroke: currentColor; stroke-width: 2 }
      .s0 { color: #c2410c } .s1 { color: #a21caf } .s2 { color: #047857 } .s3 { color: #1d4ed8 }
      .s0 polyline { stroke-dasharray: 2 3 } .s1 polyline { stroke-dasharray: 7 4 }
      .s2 polyline { stroke-dasharray: 10 3 2 3 } .s3 polyline { stroke-width: 3 }
      @media (prefers-color-scheme: dark) {
        svg { color: #e6edf3 } .paper { fill: #0d1117 }
        .s0 { color: #fb923c } .s1 { color: #e879f9 } .s2 { color: #34d399 } .s3 { color: #60a5fa }
      }
      """;

  private final StringBuilder out = new StringBuilder();
  private final JsonNode study;
  private final Measure measure;
  private final int[] sizes;
  private final double[] ticks;

  Plot(JsonNode study, Measure measure) {
    this.study = study;
    this.measure = measure;
    sizes = study.at("/series/0/points").valueStream().mapToInt(Plot::sizeOf).toArray();
    DoubleSummaryStatistics values =
        study.findValues("points").stream()
            .flatMap(JsonNode::valueStream)
            .mapToDouble(measure::at)
            .filter(value -> value > 0)
            .summaryStatistics();
    ticks = measure.isLogarithmic() ? decades(values) : steps(values);
  }

  String svg() {
    String title = "Simulated: " + measure.title.toLowerCase(Locale.ROOT);
    add("<svg xmlns='http://www.w3.org/2000/svg' role='img' width='%d' height='%d'", WIDTH, HEIGHT);
    add("  viewBox='0 0 %d %d'><title>%s</title><style>\n%s</style>", WIDTH, HEIGHT, title, STYLE);
    add("<rect class='paper' width='%d' height='%d' rx='6'/>", WIDTH, HEIGHT);
    add("<text class='title' x='14' y='22'>%s</text>", title);
    axes();
    int legend = 14;
    for (int i = 0; i < study.path("series").size(); i++) {
      JsonNode series = study.path("series").get(i);
      String name = Measure.strategy(series);
      add("<g class='s%d'><polyline points='%d,42 %d,42'/>", i, legend, legend + 28);
      add("<text x='%d' y='46'>%s</text>", legend + 33, name);
      line(series.path("points"));
      add("</g>");
      legend += 50 + 7 * name.length();
    }
    add("</svg>");
    return out.toString();
  }

  private void axes() {
    for (double tick : ticks) {
      add("<path class='grid' d='M%d %.1fH%d'/>", LEFT, y(tick), RIGHT);
      label(LEFT - 8, y(tick) + 4, "end", measure.show(tick));
    }
    double labelled = Double.NEGATIVE_INFINITY;
    for (int size : sizes) {
      add("<path class='grid' d='M%.1f %dV%d'/>", x(size), TOP, BOTTOM);
      if (x(size) - labelled >= LABEL_ROOM) {
        labelled = x(size);
        label(labelled, BOTTOM + 17, "middle", String.valueOf(size));
      }
    }
    label((LEFT + RIGHT) / 2.0, HEIGHT - 10, "middle", Measure.units(study));
  }

  private void line(JsonNode points) {
    List<String> places =
        points
            .valueStream()
            .map(it -> String.format(Locale.ROOT, "%.1f,%.1f", x(sizeOf(it)), y(measure.at(it))))
            .toList();
    add("<polyline points='%s'/>", String.join(" ", places));
    places.forEach(place -> add("<circle r='2.5' transform='translate(%s)'/>", place));
  }

  private void label(double x, double y, String anchor, String text) {
    add("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, text);
  }

  private double x(int size) {
    double whole = Math.log((double) sizes[sizes.length - 1] / sizes[0]);
    return LEFT + (RIGHT - LEFT) * (whole == 0 ? 0.5 : Math.log((double) size / sizes[0]) / whole);
  }

  private double y(double value) {
    double low = ticks[0];
    double high = ticks[ticks.length - 1];
    double part =
        measure.isLogarithmic()
            ? Math.log(Math.max(low, value) / low) / Math.log(high / low)
            : value / high;
    return BOTTOM - (BOTTOM - TOP) * part;
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency.
  private void add(String format, Object... values) {
    out.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private static int sizeOf(JsonNode point) {
    return point.path("size").asInt(1);
  }

  /** Powers of ten, and over a narrow range their doubles and halves, from below all to above. */
  private static double[] decades(DoubleSummaryStatistics values) {
    double least = values.getCount() == 0 ? 1 : values.getMin();
    double most = Math.max(values.getMax(), least * 1.001);
    double[] parts = most / least < 50 ? new double[] {1, 2, 5} : new double[] {1};
    double[] all =
        IntStream.rangeClosed((int) Math.log10(least) - 1, (int) Math.log10(most) + 1)
            .boxed()
            .flatMapToDouble(power -> Arrays.stream(parts).map(it -> it * Math.pow(10, power)))
            .toArray();
    int first = (int) Arrays.stream(all).filter(tick -> tick <= least).count() - 1;
    int last = (int) Arrays.stream(all).filter(tick -> tick < most).count();
    return Arrays.copyOfRange(all, first, last + 1);
  }

  /** From zero, at most five steps of 1, 2 or 5 times a power of ten. */
  private static double[] steps(DoubleSummaryStatistics values) {
    // A utilisation that rounding has put just above 100% is not to add a step.
    double most = values.getCount() == 0 ? 5 : values.getMax() * (1 - 1e-6);
    double power = Math.pow(10, Math.floor(Math.log10(most / 5)));
    double step =
        power
            * DoubleStream.of(1, 2, 5).filter(it -> 5 * it * power >= most).findFirst().orElse(10);
    return IntStream.rangeClosed(0, (int) Math.ceil(most / step))
        .mapToDouble(count -> count * step)
        .toArray();
  }
}

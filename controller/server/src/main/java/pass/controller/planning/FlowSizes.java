package pass.controller.planning;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pass.controller.simulation.Workload;
import pass.controller.web.Problem;

/** A distribution of the sizes of TCP flows, each one request and its response. */
record FlowSizes(List<Bucket> buckets) {
  /** Most flows are small, and most bytes are in the few large ones. */
  static final String HEAVY_TAILED = "2kb:50,20kb:30,200kb:15,2mb:4,20mb:0.9,200mb:0.1";

  private static final Pattern BUCKET =
      Pattern.compile("(\\d{1,10})(b|kb|mb|gb)?:(\\d{1,9}(?:\\.\\d{1,9})?)");
  private static final List<String> UNITS = List.of("b", "kb", "mb", "gb");
  private static final int MOST_BUCKETS = 32;
  private static final double MOST_BYTES = 1 << 30;

  private static final int SEGMENT_BYTES = 1460;
  private static final int HEADER_BYTES = 54;
  private static final int CONTROL_PACKETS = 7;
  private static final int FIRST_WINDOW = 10 * SEGMENT_BYTES;
  private static final int MOST_WINDOW = 4 << 20;

  record Bucket(String text, long bytes, double weight) {
    /** Every second segment is acknowledged. */
    long packets() {
      return CONTROL_PACKETS + (bytes + SEGMENT_BYTES - 1) / SEGMENT_BYTES * 3 / 2;
    }

    /** In round trips: one for the handshake, and then a window that doubles with each. */
    double duration() {
      int trips = 1;
      long window = FIRST_WINDOW;
      for (long left = bytes; left > 0; trips++) {
        left -= window;
        window = Math.min(2 * window, MOST_WINDOW);
      }
      return trips;
    }

    Workload.Flow flow(Prices prices) {
      // The request, and each part of the response, is a job for the stream and one for the
      // message.
      double jobs = 2 * (1 + Math.ceil((double) bytes / Workload.JOB_BYTES));
      var cost = prices.of(Counts.ofTcpFlow(packets(), (double) bytes, 2).making(jobs, 0));
      return new Workload.Flow(0, duration(), packets(), bytes + HEADER_BYTES * packets(), cost);
    }
  }

  /** Of a text such as {@link #HEAVY_TAILED}. */
  static FlowSizes parse(String text) {
    String[] items = text.split(",", -1);
    if (items.length > MOST_BUCKETS) {
      throw Problem.badRequest("flowSizes has at most %d sizes".formatted(MOST_BUCKETS));
    }
    List<Bucket> buckets = new ArrayList<>();
    for (String item : items) {
      Matcher parts = BUCKET.matcher(item.strip().toLowerCase(Locale.ROOT));
      if (!parts.matches()) {
        throw Problem.badRequest(
            "flowSizes: \"%s\" is not a size and a weight, such as 20kb:30".formatted(item));
      }
      int unit = parts.group(2) == null ? 0 : UNITS.indexOf(parts.group(2));
      double bytes = Math.scalb(Double.parseDouble(parts.group(1)), 10 * unit);
      double weight = Double.parseDouble(parts.group(3));
      if (bytes < 1 || bytes > MOST_BYTES || weight == 0) {
        throw Problem.badRequest(
            "flowSizes: \"%s\" needs a size from 1b to 1gb, and a weight above 0".formatted(item));
      }
      buckets.add(new Bucket(item, (long) bytes, weight));
    }
    return new FlowSizes(buckets);
  }

  /**
   * About so many jobs, of flows that start at random, with {@code concurrent} open on average.
   * Sizes come in their exact proportions: if they were drawn, a few elephants would decide all.
   */
  Workload workload(Prices prices, int jobs, int concurrent, long seed) {
    double weighedJobs =
        buckets.stream().mapToDouble(bucket -> bucket.weight * bucket.flow(prices).jobs()).sum();
    List<Workload.Flow> flows = new ArrayList<>();
    for (Bucket bucket : buckets) {
      long count = Math.round(bucket.weight * jobs / weighedJobs);
      if (count == 0) {
        throw Problem.badRequest(
            "flowSizes: no flow of \"%s\" would come among %d jobs; raise jobs, or its weight"
                .formatted(bucket.text, jobs));
      }
      flows.addAll(Collections.nCopies((int) count, bucket.flow(prices)));
    }
    double period = flows.stream().mapToDouble(Workload.Flow::end).sum() / concurrent;
    var random = new SplittableRandom(seed).split();
    flows.replaceAll(flow -> flow.startingAt(random.nextDouble(period)));
    return new Workload(flows, period);
  }
}

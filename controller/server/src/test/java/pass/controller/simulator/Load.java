package pass.controller.simulator;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import pass.controller.support.Api;
import pass.controller.web.Json;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** The load generator. It changes the operator's policies, so give it a controller of its own. */
@Command(
    name = "load",
    description = "Runs simulated agents against a controller, and prints what it measured.",
    mixinStandardHelpOptions = true,
    showDefaultValues = true)
public final class Load implements Callable<Integer> {
  @Option(names = "--url", required = true, description = "Of the controller's API.")
  private String url;

  @Option(names = "--token-file", required = true, description = "With an operator's token.")
  private Path tokenFile;

  @Option(names = "--southbound", required = true, paramLabel = "HOST:PORT")
  private String southbound;

  @Option(names = "--agents")
  private int agents = 500;

  @Option(names = "--changes", description = "Policy changes to time, after as many to warm up.")
  private int changes = 50;

  @Option(names = "--seconds", description = "Of each run of alerts.")
  private int seconds = 10;

  @Option(names = "--rate", description = "Alerts a second of the steady run.")
  private int rate = 10_000;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Load()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    var api = new Api(url, Files.readString(tokenFile).strip(), Map.of());
    URI address = URI.create("tls://" + southbound);
    ObjectNode result = Json.object().put("agents", agents);
    try (var crowd = new Crowd(api, new InetSocketAddress(address.getHost(), address.getPort()))) {
      long start = System.nanoTime();
      crowd.enrol(agents);
      result.put("enrol_and_connect_seconds", secondsSince(start));
      System.err.println(agents + " agents are connected");
      timeChanges(crowd);
      result.set("change", timeChanges(crowd));
      result.set("full_rate", flood(crowd, () -> crowd.raiseFromEach(Integer.MAX_VALUE)));
      result.set("steady", flood(crowd, () -> crowd.raiseSteadily(rate)).put("offered", rate));
      long sent = crowd.drain();
      Crowd.Stored stored = crowd.countStored();
      boolean isExact = stored.records() == sent && stored.distinct() == sent;
      result.put("alerts_sent", sent).put("alerts_stored", stored.records());
      result.put("stored_equals_sent", isExact).put("reconnections", crowd.reconnections());
      System.out.println(result.toPrettyString());
      return isExact ? 0 : 1;
    }
  }

  private ObjectNode timeChanges(Crowd crowd) {
    List<Crowd.Change> times = new ArrayList<>();
    while (times.size() < changes) {
      times.add(crowd.changePolicy());
    }
    return summary(times);
  }

  /** The rate is from the first alert to the last acknowledgment. Policies change meanwhile. */
  private ObjectNode flood(Crowd crowd, Runnable raise) throws InterruptedException {
    long before = crowd.drain();
    long start = System.nanoTime();
    raise.run();
    List<Crowd.Change> times = new ArrayList<>();
    do {
      times.add(crowd.changePolicy());
      Thread.sleep(500);
    } while (secondsSince(start) < seconds);
    long acknowledged = crowd.drain() - before;
    ObjectNode result = Json.object();
    result.put("alerts_per_second", Math.round((double) acknowledged / secondsSince(start)));
    return result.set("change", summary(times));
  }

  private static ObjectNode summary(List<Crowd.Change> times) {
    ObjectNode result = Json.object().put("count", times.size());
    result.set("reach_all_ms", spread(times.stream().map(Crowd.Change::reachedAll).toList()));
    return result.set("wait_ms", spread(times.stream().map(Crowd.Change::replied).toList()));
  }

  private static ObjectNode spread(List<Duration> times) {
    double[] millis = times.stream().mapToDouble(time -> time.toNanos() / 1e6).sorted().toArray();
    return Json.object()
        .put("p50", millis[millis.length / 2])
        .put("max", millis[millis.length - 1]);
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }
}

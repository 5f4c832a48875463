package pass.controller.simulator;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.threads.Threads;
import pass.controller.web.Hashes;
import pass.controller.web.Json;

/** Many simulated agents, which use a controller only through its API and its protocol. */
final class Crowd implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final int BURST = 10;

  /** From the REST call until the last agent has the change, and until {@code ?wait} returns. */
  record Change(Duration reachedAll, Duration replied) {}

  record Stored(long records, long distinct) {}

  private final String prefix = "load-" + Hashes.randomHex(3);
  private final List<SimulatedAgent> agents = new ArrayList<>();
  private final ScheduledExecutorService clock = Threads.single("alerts");
  private final Api api;
  private final InetSocketAddress southbound;
  private @Nullable Future<?> raising;
  private int bursts;
  private int changes;

  Crowd(Api api, InetSocketAddress southbound) {
    this.api = api;
    this.southbound = southbound;
  }

  /** All connect at once, as after a restart of the controller. */
  void enrol(int count) {
    List<Identity> all = IntStream.range(0, count).parallel().mapToObj(this::identity).toList();
    all.forEach(identity -> agents.add(new SimulatedAgent(List.of(southbound), identity)));
    await("connect", () -> agents.stream().allMatch(agent -> agent.connections() > 0));
  }

  Change changePolicy() {
    String policy =
        "{priority: 10, match: {protocol: tcp, destinationPorts: [%d]},".formatted(++changes)
            + " chain: [{function: pfw, action: deny}]}";
    long start = System.nanoTime();
    checked(api.put("/operator/policies/" + prefix + "?wait=120", policy));
    long replied = System.nanoTime();
    long last = agents.stream().mapToLong(SimulatedAgent::appliedAt).max().orElseThrow();
    return new Change(Duration.ofNanos(last - start), Duration.ofNanos(replied - start));
  }

  void raiseFromEach(int count) {
    agents.forEach(agent -> agent.raiseAlerts(count));
  }

  void raiseSteadily(int perSecond) {
    Runnable burst = () -> agents.get(bursts++ % agents.size()).raiseAlerts(BURST);
    raising =
        clock.scheduleAtFixedRate(burst, 0, 1_000_000L * BURST / perSecond, TimeUnit.MICROSECONDS);
  }

  /** Stops the alerts, and returns how many were ever sent once all those are acknowledged. */
  long drain() {
    if (raising != null) {
      raising.cancel(false);
    }
    agents.forEach(SimulatedAgent::stopAlerts);
    await(
        "have their alerts stored",
        () -> agents.stream().allMatch(a -> a.stored() == a.stopAlerts()));
    return agents.stream().mapToLong(SimulatedAgent::stored).sum();
  }

  Stored countStored() throws IOException, InterruptedException {
    Set<Long> ours = agents.stream().map(SimulatedAgent::device).collect(Collectors.toSet());
    var request = api.request("/operator/alerts/export").timeout(PATIENCE).build();
    var export = Api.HTTP.send(request, HttpResponse.BodyHandlers.ofLines());
    try (Stream<String> lines = export.body()) {
      if (export.statusCode() != 200) {
        throw new IOException(lines.collect(Collectors.joining()));
      }
      long[] ids =
          lines
              .mapToLong(line -> Json.parse(line).path("flow_id").asLong(0))
              .filter(id -> ours.contains(id >> 32))
              .toArray();
      return new Stored(ids.length, Arrays.stream(ids).distinct().count());
    }
  }

  int reconnections() {
    return agents.stream().mapToInt(agent -> agent.connections() - 1).sum();
  }

  private Identity identity(int number) {
    String token = checked(api.post("/devices", "{name: " + name(number) + "}")).at("/token");
    try {
      return Identity.stranger(token).enrol(southbound, token);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("cannot enrol " + name(number), e);
    }
  }

  private String name(int number) {
    return prefix + "-" + number;
  }

  private static Reply checked(Reply reply) {
    if (reply.status() >= 300) {
      throw new IllegalStateException(reply.text());
    }
    return reply;
  }

  private static void await(String what, BooleanSupplier done) {
    Instant end = Instant.now().plus(PATIENCE);
    while (!done.getAsBoolean()) {
      if (Instant.now().isAfter(end)) {
        throw new IllegalStateException("the agents did not all " + what);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
  }

  @Override
  public void close() {
    clock.shutdownNow();
    agents.forEach(SimulatedAgent::close);
    IntStream.range(0, agents.size()).forEach(number -> api.delete("/devices/" + name(number)));
    api.delete("/operator/policies/" + prefix);
  }
}

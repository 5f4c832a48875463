package pass.controller.planning;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.access.Caller;
import pass.controller.devices.Devices;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.traffic.Mix;
import tools.jackson.databind.JsonNode;

/** With the real engine, on captures far too small for its times to mean anything. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PlanTest {
  private static final String CONFIG =
      """
      variables: {WEB_PORTS: 80}
      policies:
        - {name: idle, priority: 1, match: {destinationPorts: 22}, chain: ids, enabled: false}
        - {name: walls, priority: 2, match: {destinationPorts: 23}, chain: sfw}
        - {name: mail, priority: 3, match: {destinationPorts: 25}, chain: ids}
        - name: web
          priority: 4
          match: {destinationPorts: 80}
          chain: [sfw, {function: ids, ruleSet: planned, categories: [%s]}]
      """;

  private static final String SHARED =
      """
      alert http $EXTERNAL_NET any -> $HOME_NET any (msg:"ET MALWARE a"; file.data; content:"/a.exe"; sid:1;)
      alert dns any any -> any any (msg:"ET DNS b"; dns.query; dataset:isset,planned-names; sid:2;)
      """;

  private static final String OWN =
      "alert http $HOME_NET any -> any $WEB_PORTS (http.method; content:\"GET\"; sid:3;)";

  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final Api api = controller.operator();
  private TestTenant tenant;
  private TestDevice device;
  private JsonNode calibration;

  @BeforeAll
  void calibrate() throws Exception {
    device = TestDevice.enrol(controller);
    tenant = controller.newTenant();
    api.put("/rule-sets/planned/content", SHARED);
    api.put(tenant.path("/datasets/planned-names?type=text"), "bad.example.com").expect(201);
    api.put(tenant.path("/config"), CONFIG.formatted("malware, dns")).expect(200);
    api.put(tenant.path("/rules"), OWN).expect(200);
    Map<String, Long> totals =
        Map.of(
            "packets", 2000L,
            "bytes", 1_000_000L,
            "inspected.tcp_syn", 100L,
            "inspected.tcp_later", 600L,
            "inspected.udp_first", 50L,
            "inspected.udp_later", 250L,
            "inspected.payload_bytes", 400_000L);
    var rows =
        List.of(
            new Bodies.Growth(null, null, totals),
            new Bodies.Growth(tenant.uid(), "walls", Map.of("packets", 1000L)),
            new Bodies.Growth(tenant.uid(), "mail", Map.of("packets", 100L)),
            new Bodies.Growth(tenant.uid(), "web", Map.of("packets", 900L)));
    try (Peer peer = device.connect()) {
      long ago = Instant.now().getEpochSecond() - 60;
      peer.send(Message.DELTAS, new Bodies.Deltas(1, ago, rows, Map.of("workers", 4.0)));
      peer.expect(Message.COUNTED);
    }
    calibration = post("/calibration?packets=1000&runs=1").expect(200).json();
  }

  @AfterAll
  void leave() {
    device.close();
    api.delete(tenant.path("")).expect(200);
    api.delete("/rule-sets/planned").expect(200);
  }

  @Test
  void theBusiestPolicyThatInspectsIsCalibratedWithItsSharedAndOwnRules() {
    assertThat(calibration.get("rules"))
        .hasToString(
            "{\"tenant\":\"%s\",\"policy\":\"web\",\"ruleSet\":\"planned\",\"loaded\":3}"
                .formatted(tenant.name()));
    assertThat(calibration.get("rates")).hasSize(4).allMatch(rate -> rate.asDouble() > 0);
    assertThat(calibration.get("checks")).hasSize(Mix.HELD_OUT.size() * Check.MOST_WORKERS);
    assertThat(api.get(device.path("/calibration")).expect(200).json()).isEqualTo(calibration);
    assertThat(api.get("/operator/audit?limit=1000").text()).contains("device.calibrate");
    assertThat(controller.flags().data.resolve("plans")).isEmptyDirectory();
  }

  @Test
  void theEngineFindsInEachProbeWhatItIsMadeOf() {
    Map<Term, Sample> probes = basis().readings().probes();

    for (Term type : Model.TYPES.terms()) {
      Sample probe = probes.get(type);
      assertThat(probe.counts().packets()).isEqualTo((double) probe.frames());
      assertThat(probe.counts().of(type)).isGreaterThan(0.95 * probe.frames());
    }
    assertThat(probes.get(Term.PAYLOAD_BYTES).counts().payloadBytes()).isGreaterThan(400_000);
    assertThat(probes.get(Term.TCP_MESSAGES).counts().tcpMessages()).isGreaterThan(250);
    Counts compressed = probes.get(Term.DECODED_BYTES).counts();
    assertThat(compressed.decodedBytes()).isGreaterThan(2 * compressed.payloadBytes());
  }

  @Test
  void theMadeTrafficIsSoundAndMeetsTheTenantsRules() throws Exception {
    JsonNode summary =
        controller
            .bean(Rigs.class)
            .with(
                basis().inspection(),
                true,
                rig -> {
                  rig.measure(List.of(new Rig.Trial(capture(Mix.REQUESTS), 1)), 1);
                  return rig.latest();
                });

    assertThat(summary.get("dropped")).isEmpty();
    assertThat(summary.get("not_inspected")).isEmpty();
    assertThat(summary.at("/signatures/0/sid").asInt()).isEqualTo(3);
    assertThat(2 * summary.get("alerts").asLong())
        .isEqualTo(summary.at("/inspected/tcp_messages").asLong());
  }

  @Test
  void theCountersGiveTheSharesAndTheFormulaTheRate() {
    JsonNode plan = post("/plan?cores=1").expect(200).json();

    double seconds = 0;
    for (var rate : calibration.get("rates").properties()) {
      seconds += plan.get("shares").get(rate.getKey()).asDouble() / rate.getValue().asDouble();
    }
    assertThat(plan.get("shares"))
        .hasToString(
            "{\"tcpSyn\":0.1,\"tcpLater\":0.6,\"udpFirst\":0.05,\"udpLater\":0.25,\"other\":0.0}");
    assertThat(plan.findValuesAsString("model")).containsExactly("types", "bytes", "messages");
    assertThat(plan.at("/predictions/0/packetsPerSecond").asDouble())
        .isCloseTo(1 / seconds, withinPercentage(1e-6));
    assertThat(plan.at("/predictions/0/bitsPerSecond").asDouble())
        .isCloseTo(8 * 500 / seconds, withinPercentage(1e-6));
    assertThat(plan.at("/peak/packetsPerSecond").asDouble()).isEqualTo(100);
    assertThat(plan.get("warnings").toString()).contains("50% of the packets did not reach");
    assertThat(post("/plan").at("/cores")).isEqualTo("4");
    assertThat(post("/plan?seconds=5").expect(409).at("/detail")).contains("no packets");
  }

  @Test
  void aCaptureGivesItsSharesAndIsMeasuredToo() throws Exception {
    byte[] whole = Files.readAllBytes(capture(Mix.TCP_SYN));

    JsonNode plan = post("/plan", Arrays.copyOf(whole, whole.length - 1)).expect(200).json();

    assertThat(plan.get("packets").asInt()).isEqualTo(999);
    assertThat(plan.at("/shares/tcpSyn").asDouble()).isEqualTo(1);
    double measured = plan.at("/measured/packetsPerSecond").asDouble();
    for (JsonNode prediction : plan.get("predictions")) {
      assertThat(measured * (1 + prediction.get("error").asDouble()))
          .isCloseTo(prediction.get("packetsPerSecond").asDouble(), withinPercentage(1e-6));
    }
    assertThat(plan.get("warnings").toString()).contains("ends in the middle of a packet");
  }

  @Test
  void whatIsNoCaptureIsRefusedInTheEnginesWords() throws Exception {
    byte[] headerAlone = Arrays.copyOf(Files.readAllBytes(capture(Mix.TCP_SYN)), 24);

    for (String route : List.of("/plan", "/scale-out")) {
      assertThat(post(route, "no capture, but a note".repeat(9).getBytes(UTF_8)).expect(422).text())
          .contains("capture: ")
          .doesNotContain(controller.flags().data.toString());
      assertThat(post(route, headerAlone).expect(422).at("/detail")).contains("no packet");
    }
  }

  @Test
  void aCaptureOverTheLimitIsRefusedBeforeItHasCome() throws IOException {
    try (Socket upload = beginUpload((512 << 20) + 1)) {
      assertThat(statusOf(upload)).isEqualTo("413");
    }
  }

  @Test
  void oneRunsAtATime() throws IOException {
    File plans = controller.flags().data.resolve("plans").toFile();
    try (Socket upload = beginUpload(2)) {
      await().atMost(Duration.ofMinutes(1)).until(() -> plans.list().length > 0);

      post("/scale-out", new byte[8 << 20]).expect(429);
      post("/plan").expect(200);

      upload.getOutputStream().write(0);
      assertThat(statusOf(upload)).isEqualTo("422");
    }
  }

  @Test
  void aDistributionIsSimulatedTheSameWayEachTime() {
    String route = "/scale-out?kind=cards&sizes=8,1&jobs=2000&flowSizes=2kb:9,4mb:1&concurrent=2";

    Reply study = post(route).expect(200);

    assertThat(study.at("/simulated")).isEqualTo("true");
    assertThat(study.json().findValuesAsString("strategy"))
        .containsExactly("hash", "roundRobin", "leastLoaded", "spread");
    assertThat(study.at("/series/3/points/1/size")).isEqualTo("8");
    assertThat(study.json().at("/gains/mean").asDouble()).isGreaterThan(1.5);
    assertThat(post(route).text()).isEqualTo(study.text());
    assertThat(post(route + "&seed=2").json().get("series"))
        .isNotEqualTo(study.json().get("series"));
  }

  @Test
  void aCapturesFlowsComeFromTheEngine() throws Exception {
    byte[] capture = Files.readAllBytes(capture(Mix.BULK));

    JsonNode study = post("/scale-out?sizes=1,128&jobs=1000", capture).expect(200).json();

    assertThat(study.get("flows").asInt()).isEqualTo(32);
    assertThat(study.at("/series/0/points/1/utilisation").asDouble()).isLessThanOrEqualTo(0.25);
    assertThat(study.get("checks")).hasSize(Check.MOST_WORKERS);
  }

  @Test
  void aChangeOfTheRulesMakesTheCalibrationStale() {
    api.put(tenant.path("/config"), CONFIG.formatted("dns")).expect(200);
    assertThat(post("/plan").expect(200).at("/warnings/0")).contains("calibrate again");

    api.delete(tenant.path("/policies/web")).expect(200);
    assertThat(post("/plan", new byte[100]).expect(409).at("/detail")).contains("no longer");

    api.put(tenant.path("/config"), CONFIG.formatted("malware, dns")).expect(200);
    assertThat(api.get(device.path("/calibration")).at("/stale")).isEqualTo("false");
  }

  @Test
  void numbersOutOfRangeAreRefusedByName() {
    Map.of(
            "/calibration?packets=1000001", "packets is a number from 1000 to 1000000",
            "/plan?speed=NaN", "speed is a number from 0.01 to 1000",
            "/plan?cores=0", "cores is",
            "/scale-out?sizes=1,129", "each of sizes is a number from 1 to 128",
            "/scale-out?sizes=1,,2", "each of sizes",
            "/scale-out?jobs=500001", "jobs is",
            "/scale-out?kind=boxes", "kind is cores or cards",
            "/scale-out?flowSizes=2kb", "\"2kb\" is not a size and a weight",
            "/scale-out?flowSizes=2gb:1", "from 1b to 1gb",
            "/scale-out?flowSizes=1kb:999999,1gb:1", "no flow of \"1gb:1\"")
        .forEach((route, why) -> assertThat(post(route).expect(400).at("/detail")).contains(why));
    for (String policy : List.of("idle", "walls", "none")) {
      post("/calibration?policy=" + policy).expect(409);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCalibrationIsReplacedByTheNextAndGoesWithItsDevice(Vendor vendor) {
    TestController site = TestController.shared(vendor);
    Api operator = site.operator();
    operator.post("/devices", "{name: planned}").expect(201);
    var planned = new Subject(site.bean(Devices.class).idOf("planned").orElseThrow(), "planned");
    Calibrations store = site.bean(Calibrations.class);
    operator.get("/devices/planned/calibration").expect(404);
    assertThat(operator.post("/devices/planned/plan", "").expect(409).at("/detail"))
        .contains("not calibrated");

    Readings readings = basis().readings();
    store.store(Caller.SYSTEM, planned, readings);
    store.store(Caller.SYSTEM, planned, readings);
    assertThat(store.of(planned)).contains(readings);

    operator.delete("/devices/planned");
    store.store(Caller.SYSTEM, planned, readings);
    assertThat(store.of(planned)).isEmpty();
  }

  /** Sends the first byte of so many. */
  private Socket beginUpload(int length) throws IOException {
    URI uri = URI.create(api.url());
    var socket = new Socket(InetAddress.getLoopbackAddress(), uri.getPort());
    String head =
        "POST /api/v1%s HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\nx"
            .formatted(device.path("/plan"), api.token(), length);
    socket.getOutputStream().write(head.getBytes(UTF_8));
    return socket;
  }

  private static String statusOf(Socket socket) throws IOException {
    return new String(socket.getInputStream().readNBytes("HTTP/1.1 200".length()), UTF_8)
        .substring("HTTP/1.1 ".length());
  }

  private Basis basis() {
    long id = controller.bean(Devices.class).idOf(device.name()).orElseThrow();
    return controller.bean(Planner.class).basis(new Subject(id, device.name()));
  }

  private static Path capture(Mix mix) throws IOException {
    Path file = Scratch.directory().resolve("made.pcap");
    mix.write(file, 1000, Long.MAX_VALUE);
    return file;
  }

  private Reply post(String route) {
    return post(route, new byte[0]);
  }

  private Reply post(String route, byte[] capture) {
    return api.send("POST", device.path(route), capture);
  }
}

package pass.controller.whatif;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Places;
import tools.jackson.databind.JsonNode;

/** What a run is given, and its bounds. What the engine makes of traffic is tested with it. */
class WhatIfTest {
  private static final String OUTSIDE = "192.0.2.7";
  private static final String FORM = "multipart/form-data; boundary=edge";
  private static final String INSPECT = "policies: [{name: all, chain: ids}]";

  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final Api operator = controller.operator();
  private final TestTenant acme = controller.newTenant();
  private final String host = acme.scope().replace("0/24", "2");
  private final byte[] oneFlow = new Capture().datagram(OUTSIDE, host, 1, "x").bytes();

  @Test
  void aDraftMeetsTheRealRulesVariablesSuppressionsAndDatasets() {
    String set = "/rule-sets/" + acme.name();
    operator.put(set + "/content", rule("drop", 1, "") + rule("alert", 2, "")).expect(201);
    operator.put("/operator/datasets/" + acme.name() + "?type=ip", OUTSIDE).expect(201);
    Api admin = acme.admin();
    admin.put(acme.path("/datasets/own?type=ip"), OUTSIDE).expect(201);
    admin.put(acme.path("/variables"), "MY_PORTS: 5").expect(200);
    admin.put(acme.path("/overrides/2"), "suppress: [{}]").expect(201);
    String own =
        rule("alert", 3, "ip.src; dataset:isset,own;")
            + rule("alert", 4, "ip.src; dataset:isset,%s;".formatted(acme.name()))
            + rule("alert", 5, "").replace("NET 5", "NET $MY_PORTS");
    admin.put(acme.path("/rules"), own).expect(200);
    Capture capture = new Capture().datagram(OUTSIDE, "203.0.113.1", 1, "x");
    for (int port = 5; port > 0; port--) {
      capture.datagram(OUTSIDE, host, port, "x");
    }
    String draft = "policies: [{name: all, chain: {function: ids, ruleSet: %s}}]";

    Reply result = ask(acme, capture.bytes(), "draft", draft.formatted(acme.name())).expect(200);
    operator.delete(set).expect(200);
    operator.delete("/operator/datasets/" + acme.name()).expect(200);

    assertThat(json(result, "/flows"))
        .isEqualTo("{total:6,outOfScope:1,operator:0,unchanged:1,changed:4}");
    assertThat(result.json().findValuesAsString("destinationPort"))
        .containsExactly("1", "5", "4", "3");
    assertThat(json(result, "/changes/0/before"))
        .isEqualTo("{verdict:allow,owner:operator,policy:default}");
    assertThat(json(result, "/changes/0/after"))
        .isEqualTo(
            "{verdict:drop,owner:tenant,policy:all,droppedPackets:1,firstDropped:6,"
                + "reason:drop.rule,rule:{gid:1,sid:1,msg:port 1}}");
    assertThat(admin.get(acme.path("/policies")).json().get("items")).isEmpty();
  }

  @Test
  void draftRulesTakeThePlaceOfTheOwnOnes() {
    acme.admin().put(acme.path("/rules"), rule("drop", 1, "")).expect(200);
    acme.admin().put(acme.path("/config"), INSPECT).expect(200);

    assertThat(ask(acme, oneFlow, "rules", "").at("/summary/newlyAllowed")).isEqualTo("1");
    Reply result = ask(acme, oneFlow, "rules", rule("alert", 2, "")).expect(200);
    assertThat(result.at("/summary/newlyAllowed")).isEqualTo("1");
    assertThat(json(result, "/changes/0/alertsLost"))
        .isEqualTo("[{gid:1,sid:1,msg:port 1,count:1}]");
    assertThat(
            ask(acme, oneFlow, "rules", rule("alert", 2, "contnet:1;")).expect(422).at("/detail"))
        .startsWith("rules:1:")
        .contains("contnet");
  }

  @Test
  void aRuleReachesNoFileAndNoOtherTenant(@TempDir Path folder) throws IOException {
    TestTenant other = controller.newTenant();
    other.admin().put(other.path("/datasets/theirs?type=ip"), OUTSIDE).expect(201);
    other.admin().put(other.path("/rules"), rule("drop", 1, "")).expect(200);
    Path file = Files.writeString(folder.resolve("list"), OUTSIDE + "\n");

    for (String lookup : List.of("theirs", "file,type ip,load " + file)) {
      String rules = rule("drop", 1, "ip.src; dataset:isset,%s;".formatted(lookup));
      Reply result = ask(acme, oneFlow, "draft", INSPECT, "rules", rules).expect(200);
      assertThat(result.at("/flows/changed")).isEqualTo("0");
      assertThat(json(result, "/notes")).contains("there is no dataset");
    }
    String saving = rule("alert", 1, "ip.src; dataset:set,out,type ip,save " + file + "2;");
    ask(acme, oneFlow, "draft", INSPECT, "rules", saving).expect(422);
    assertThat(folder.toFile().list()).containsExactly("list");
    for (String name : List.of("tenant." + other.uid(), "tenant.rules")) {
      String theirs = "policies: [{name: all, chain: {function: ids, ruleSet: %s}}]";
      ask(acme, oneFlow, "draft", theirs.formatted(name)).expect(422);
    }
  }

  @Test
  void whatTheOperatorsPoliciesDoIsNotShown() {
    String policy = "{match: {destination: %s}, chain: %s}";
    operator.put("/operator/policies/secret", policy.formatted(host, "[]")).expect(201);
    Reply allowed = ask(acme, oneFlow, "draft", "default: deny");
    operator.put(
        "/operator/policies/secret", policy.formatted(host, "{function: pfw, action: deny}"));
    Reply denied = ask(acme, oneFlow, "draft", "default: deny");
    operator.delete("/operator/policies/secret").expect(200);

    assertThat(allowed.expect(200).at("/flows/operator")).isEqualTo("1");
    assertThat(denied.text()).isEqualTo(allowed.text()).doesNotContain("secret");
  }

  @Test
  void aBadRequestIsRefusedWithItsCause() {
    assertThat(refusal(400, ask(acme, oneFlow))).startsWith("the form needs");
    assertThat(refusal(400, ask(acme, oneFlow, "drat", "{}"))).startsWith("unknown part \"drat\"");
    assertThat(refusal(400, ask(acme, oneFlow, "draft", "{}", "draft", "{}"))).endsWith("twice");
    assertThat(refusal(400, acme.admin().post(acme.path("/what-if"), "{}"))).contains("multipart");
    assertThat(refusal(400, ask(acme, oneFlow, "draft", ""))).isEqualTo("draft: it is empty");
    assertThat(refusal(400, ask(acme, oneFlow, "draft", "a: ["))).startsWith("draft: line 1");
    Api form = acme.admin().with("Content-Type", FORM);
    String cut = "--edge\r\nContent-Disposition: form-data; name=\"capture\"\r\n\r\nabc";
    assertThat(refusal(400, form.post(acme.path("/what-if"), cut))).contains("not a whole form");
    assertThat(refusal(400, form.post(acme.path("/what-if?limit=1001"), ""))).startsWith("limit");
    assertThat(refusal(422, ask(acme, oneFlow, "draft", "defualt: deny"))).startsWith("/defualt");
    assertThat(
            refusal(422, ask(acme, "no capture at all, but text".getBytes(UTF_8), "draft", "{}")))
        .startsWith("capture: is not a capture");
  }

  @Test
  void anUploadHoldsItsTenantsOnlyPlaceAndLeavesNoFile() throws IOException {
    TestTenant other = controller.newTenant();
    URI url = URI.create(acme.admin().url());
    try (Socket slow = new Socket(url.getHost(), url.getPort())) {
      String start =
          "POST /api/v1%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\nContent-Length: 9999\r\n\r\n"
              .formatted(acme.path("/what-if"), acme.admin().token(), FORM);
      slow.getOutputStream().write(start.getBytes(UTF_8));
      await().atMost(Duration.ofMinutes(1)).until(() -> openCaptures().size() == 1);

      assertThat(openCaptures().get(0)).endsWith("(deleted)");
      // Far more than a socket holds, so the refusal comes while this is still being sent.
      assertThat(refusal(429, ask(acme, new byte[20 << 20], "draft", "{}"))).contains("at a time");
      ask(other, oneFlow, "draft", "{}").expect(200);
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> ask(acme, oneFlow, "draft", "{}").status() == 200);
    await().atMost(Duration.ofMinutes(1)).until(() -> openCaptures().isEmpty());
  }

  @Test
  void fifteenMoreThanRunMayUploadOrWait() {
    Places places = controller.bean(WhatIfRoutes.class).places;
    int others = controller.flags().whatIfRuns + 15 - 1;
    try (var unused = Crowding.of(places, others)) {
      ask(acme, oneFlow, "draft", "{}").expect(200);
    }
    try (var unused = Crowding.of(places, others + 1)) {
      assertThat(refusal(503, ask(acme, oneFlow, "draft", "{}"))).contains("too many what-ifs");
    }
  }

  @ParameterizedTest
  @CsvSource({"draft, 2, default: allow", "rules, 8, ''"})
  void aPartOfTheFormHasItsOwnSize(String part, int mib, String start) {
    String comments = ("#".repeat(1023) + "\n").repeat(mib << 10);
    String largest = (start + "\n" + comments).substring(0, mib << 20);

    ask(acme, oneFlow, part, largest).expect(200);
    assertThat(refusal(413, ask(acme, oneFlow, part, largest + "\n")))
        .isEqualTo("%s: this is over the limit of %d MiB".formatted(part, mib));
  }

  @Test
  void aRunPastALimitIsEndedAndSaysWhich() {
    String[] limits = {"--what-if-upload=1", "--what-if-memory=1"};
    try (TestController small = TestController.start(Vendor.SQLITE, limits)) {
      TestTenant tenant = small.newTenant();
      for (int size : new int[] {(1 << 20) + 1, 13 << 20}) {
        assertThat(refusal(413, ask(tenant, new byte[size], "draft", "{}")))
            .isEqualTo("capture: this is over the limit of 1 MiB");
      }
      assertThat(refusal(422, ask(tenant, oneFlow, "draft", "{}"))).contains("1 MiB of memory");
    }
    assertThat(
            ProcessHandle.current().children().map(child -> child.info().commandLine().orElse("")))
        .noneMatch(command -> command.endsWith("--what-if"));
  }

  private static List<String> openCaptures() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.map(WhatIfTest::targetOf).filter(name -> name.contains("/capture-")).toList();
    }
  }

  private static String targetOf(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }

  /** The other parts are names and texts in turn. */
  private static Reply ask(TestTenant tenant, byte[] capture, String... parts) {
    String part = "--edge\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n";
    StringBuilder form =
        new StringBuilder(part.formatted("capture", new String(capture, ISO_8859_1)));
    for (int i = 0; i + 1 < parts.length; i += 2) {
      form.append(part.formatted(parts[i], parts[i + 1]));
    }
    byte[] body = form.append("--edge--\r\n").toString().getBytes(ISO_8859_1);
    return tenant
        .admin()
        .with("Content-Type", FORM)
        .send("POST", tenant.path("/what-if?limit=9"), body);
  }

  private static String refusal(int status, Reply reply) {
    return reply.expect(status).at("/detail");
  }

  private static String json(Reply reply, String pointer) {
    JsonNode value = reply.json().requiredAt(pointer);
    return value.toString().replace("\"", "");
  }

  private static String rule(String action, int port, String options) {
    return "%s udp any any -> $HOME_NET %d (msg:\"port %d\"; %s sid:%d;)\n"
        .formatted(action, port, port, options, port);
  }
}

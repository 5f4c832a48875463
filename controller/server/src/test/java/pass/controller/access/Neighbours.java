package pass.controller.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pass.controller.alerts.Alert;
import pass.controller.alerts.AlertStore;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.node.ObjectNode;

/** Two tenants on one device. The owner has one of everything, each bearing {@link #MARK}. */
final class Neighbours implements AutoCloseable {
  static final String MARK = "confidential";
  static final String LAST_ALERT = "the last alert";

  private static final String RULE =
      "alert tcp any any -> any any (msg:\"%s\"; content:\"marker\"; sid:7;)";

  final TestTenant owner;
  final TestTenant neighbour;

  private final TestController controller;
  private final TestDevice device;
  private final String block;
  private final String token;
  private final String alert;
  private final long revision;

  Neighbours(TestController controller) throws Exception {
    this.controller = controller;
    owner = controller.newTenant();
    neighbour = controller.newTenant();
    Api admin = owner.admin();
    controller.operator().patch(owner.path(""), "description: " + MARK).expect(200);
    controller.operator().put("/rule-sets/walk/content", RULE.formatted("shared"));
    controller.operator().get("/rule-sets/walk").expect(200);
    String config =
        "{policies: [{name: %1$s, chain: []}], variables: {%1$s: 10.0.0.1}, overrides: [{sid: 7, disabled: true}]}";
    revision = admin.put(owner.path("/config"), config.formatted(MARK)).expect(200).revision();
    admin.put(owner.path("/rules"), RULE.formatted(MARK)).expect(200);
    admin.put(owner.path("/datasets/" + MARK + "?type=text"), MARK).expect(201);
    block =
        admin
            .post(
                owner.path("/blocks"),
                "{address: 192.0.2.77, seconds: 3600, reason: %s}".formatted(MARK))
            .at("/id");
    token = admin.post(owner.path("/tokens"), "{role: viewer, name: %s}".formatted(MARK)).at("/id");
    device = TestDevice.enrol(controller);
    controller.operator().put(device.path("/functions/dlp"), "running: true");
    try (Peer peer = device.hello(0)) {
      peer.applyNextGroup(new Bodies.Note(owner.name(), MARK));
      var growth = new Bodies.Growth(owner.uid(), MARK, Map.of("packets", 5L));
      var total = new Bodies.Growth(owner.uid(), null, Map.of("drop." + MARK, 5L));
      peer.send(
          Message.DELTAS,
          new Bodies.Deltas(1, Instant.now().getEpochSecond(), List.of(growth, total), Map.of()));
      peer.expect(Message.COUNTED);
    }
    alert(owner.uid(), MARK);
    alert = admin.get(owner.path("/alerts")).at("/items/0/id");
    alert(neighbour.uid(), LAST_ALERT);
    alert(owner.uid(), LAST_ALERT);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> admin.get(owner.path("/status")).at("/devices/0/connected").equals("false"));
  }

  void alert(long tenant, String signature) {
    ObjectNode event =
        Json.object().put("timestamp", Instant.now().toString()).put("event_type", "alert");
    event.putObject("alert").put("signature_id", 7).put("signature", signature);
    controller
        .bean(AlertStore.class)
        .add(device.name(), Hashes.randomHex(8), List.of(new Alert(1, tenant, event)))
        .join();
  }

  /** Calls a route under the name of any tenant, and always with the ids of the owner's objects. */
  Reply call(Api api, Route route, String tenant, String query) throws Exception {
    String path =
        route
            .pattern()
            .replace("{tenant}", tenant)
            .replace("policies/{name}", "policies/" + MARK)
            .replace("datasets/{name}", "datasets/" + MARK)
            .replace("devices/{name}", "devices/" + device.name())
            .replace("rule-sets/{name}", "rule-sets/walk")
            .replace("blocks/{id}", "blocks/" + block)
            .replace("alerts/{id}", "alerts/" + alert)
            .replace("tokens/{id}", "tokens/" + token)
            .replace("{revision}", Long.toString(revision))
            .replace("{function}", "dlp")
            .replace("{sid}", "7");
    String body =
        route.body().replace("REVISION", Long.toString(revision)).replace("OWNER", owner.name());
    if (path.endsWith("/stream")) {
      return follow(api, path + "?after=0&" + query);
    }
    if (path.endsWith("/trace")) {
      // A parameter that it does not know is refused, so this one gets none from the caller.
      String host = owner.scope().replace("/24", "");
      query = "protocol=icmp&source=192.0.2.77&destination=" + host;
    }
    String full = (path + "?" + query).replaceFirst("[?&]$", "");
    return api.send(route.method(), full, route.isRead() ? new byte[0] : body.getBytes(UTF_8));
  }

  private static Reply follow(Api api, String path) throws Exception {
    var response = Api.HTTP.send(api.request(path).build(), HttpResponse.BodyHandlers.ofLines());
    try (Stream<String> lines = response.body()) {
      String text =
          lines
              .takeWhile(line -> !line.contains(LAST_ALERT))
              .filter(line -> line.contains("{"))
              .collect(Collectors.joining("\n"));
      return new Reply(response.statusCode(), response.headers(), text);
    }
  }

  @Override
  public void close() {
    device.close();
    controller.operator().delete("/rule-sets/walk");
  }
}

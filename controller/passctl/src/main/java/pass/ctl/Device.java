package pass.ctl;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "device", description = "Look after devices.")
final class Device extends Action {
  static final String ENROL =
      "Give it to pass-agent --controller in PASS_ENROL_TOKEN. It works once.";

  @Command(
      description =
          "Show what each device has applied. Exits with 7 if one is away, behind or has errors.")
  int status(@Parameters(arity = "0..1", paramLabel = "NAME") String name) {
    boolean isTenant = session().tenant().isPresent();
    List<JsonNode> devices = new ArrayList<>();
    if (isTenant) {
      JsonNode status = api().get(Kind.STATUS.path(session(), null)).json();
      Get.devicesOf(status).stream()
          .filter(each -> name == null || name.equals(each.path("device").asString()))
          .forEach(devices::add);
      if (name != null && devices.isEmpty()) {
        throw new Failure(Exit.NOT_FOUND, "there is no device \"%s\"".formatted(name));
      }
    } else if (name == null) {
      api().list("/devices", Integer.MAX_VALUE).forEach(devices::add);
    } else {
      devices.add(api().get(path(name)).json());
    }
    String columns = isTenant ? Kind.STATUS.columns : Kind.DEVICES.columns + " functions";
    session()
        .print(
            Json.MAPPER.valueToTree(devices), () -> new Table(terminal(), columns).print(devices));
    return (devices.stream().allMatch(Device::isWell) ? Exit.DONE : Exit.NOT_LIVE).status;
  }

  @Command(description = "Print a new enrolment token. Its use ends the device's old certificate.")
  void token(@Parameters(paramLabel = "NAME") String name) {
    printSecret(
        api().send(new Request("POST", path(name) + "/token").json(Json.object())).json(),
        "token",
        ENROL);
  }

  @Command(
      description = "End a device's certificate and connection. It keeps enforcing what it has.")
  void revoke(@Parameters(paramLabel = "NAME") String name) {
    JsonNode device = api().send(new Request("POST", path(name) + "/revoke")).json();
    session().print(device, () -> terminal().say("revoked device " + name));
  }

  @Command(description = "Start, stop or reconfigure a function on a device.")
  void function(
      @Parameters(index = "0", paramLabel = "NAME") String name,
      @Parameters(index = "1", paramLabel = "FUNCTION") String function,
      @Option(
              names = "--running",
              arity = "1",
              paramLabel = "true|false",
              description = "Whether it is to run.")
          Boolean running,
      @Option(names = "--config", paramLabel = "KEY=VALUE", description = "Replaces its settings.")
          Map<String, String> config,
      @Mixin Writing writing) {
    String path = path(name) + "/functions" + Request.segment(function);
    Optional<Api.Reply> seen = api().find(path);
    ObjectNode setting =
        seen.map(reply -> (ObjectNode) reply.json()).orElseGet(() -> Json.of("running", true));
    setting.setAll(Json.of("running", running, "config", config));
    write("set function " + function, new Request("PUT", path).over(seen).json(setting), writing);
  }

  private static String path(String name) {
    return "/devices" + Request.segment(name);
  }

  private static boolean isWell(JsonNode device) {
    return !device.path("state").asString("enrolled").equals("enrolled")
        || (device.path("connected").asBoolean(false)
            && device.path("applied").asLong(0) >= device.path("desired").asLong(0)
            && device.path("errors").isEmpty());
  }
}

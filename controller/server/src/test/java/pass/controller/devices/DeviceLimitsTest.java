package pass.controller.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.store.Transactions;
import pass.controller.support.Api;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import tools.jackson.databind.JsonNode;

@ParameterizedClass
@EnumSource(Vendor.class)
class DeviceLimitsTest {
  private final TestController controller;
  private final Api operator;
  private final TestDevice device;

  DeviceLimitsTest(Vendor vendor) throws Exception {
    controller = TestController.shared(vendor);
    operator = controller.operator();
    device = TestDevice.enrol(controller);
  }

  @AfterEach
  void leave() {
    device.close();
  }

  @Test
  void theFirst10000ErrorsAndWarningsAreKept() throws Exception {
    List<String> messages = IntStream.rangeClosed(0, 10_000).mapToObj(String::valueOf).toList();

    assertShownAs(messages, messages.subList(0, 10_000));
  }

  @Test
  void anErrorOrAWarningIsCutAfter1000Characters() throws Exception {
    String longest = "x".repeat(1000);

    assertShownAs(List.of(longest, longest + "y"), List.of(longest, longest + "…"));
  }

  @Test
  void aDeviceHasSettingsForAtMost1000Functions() {
    Device row = controller.bean(Devices.class).named(device.name());
    Functions functions = controller.bean(Functions.class);
    var running = new FunctionSetting(true, Map.of());
    controller
        .bean(Transactions.class)
        .run(() -> IntStream.range(1, 1000).forEach(n -> functions.put(row, "f" + n, running)));

    operator.put(device.path("/functions/last"), "{}").expect(200);
    assertThat(operator.put(device.path("/functions/more"), "{}").expect(409).at("/detail"))
        .contains("1000 functions");
    operator.put(device.path("/functions/last"), "running: false").expect(200);
  }

  @Test
  void aFunctionsConfigHasAtMost64KiB() {
    String path = device.path("/functions/dlp");
    String longest = "x".repeat((64 << 10) - "{\"a\":\"\"}".length());

    operator.put(path, "config: {a: %s}".formatted(longest)).expect(200);
    assertThat(operator.put(path, "config: {a: %sy}".formatted(longest)).expect(422).at("/detail"))
        .contains("64 KiB");
    assertThat(operator.get(path).at("/config/a")).isEqualTo(longest);
  }

  private void assertShownAs(List<String> sent, List<String> shown) throws Exception {
    List<Bodies.Note> notes = sent.stream().map(each -> new Bodies.Note(null, each)).toList();
    try (Peer peer = device.hello(0)) {
      long revision = peer.nextGroup().get(0).group().id();
      peer.send(Message.APPLIED, new Bodies.Applied(revision, notes, notes));
      JsonNode view =
          await()
              .atMost(Duration.ofMinutes(1))
              .until(
                  () -> operator.get(device.path("")).json(),
                  each -> each.get("applied").asLong() == revision);

      assertThat(view.get("errors").findValuesAsString("message")).isEqualTo(shown);
      assertThat(view.get("warnings").findValuesAsString("message")).isEqualTo(shown);
    }
  }
}

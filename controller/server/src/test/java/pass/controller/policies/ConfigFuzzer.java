package pass.controller.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import pass.controller.access.Space;
import pass.controller.web.Bodies;
import pass.controller.web.Json;
import pass.controller.web.Merging;
import pass.controller.web.Problem;
import tools.jackson.databind.node.ObjectNode;

/**
 * The body of a write to a config, as JSON and as YAML. It must be a {@link Problem}, or reach the
 * agent as JSON with one value on each line.
 */
public final class ConfigFuzzer {
  private ConfigFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    write(input, true);
    write(input, false);
  }

  private static void write(byte[] input, boolean isJson) {
    Config config;
    try {
      ObjectNode given = Merging.request(Bodies.document(input, isJson, Config.class).json());
      Config put = Config.of(Space.OPERATOR, Merging.overlay(Config.EMPTY.json(), given));
      config = Config.of(Space.OPERATOR, Merging.patch(put.json(), given));
    } catch (Problem refused) {
      return;
    }
    var lined = new LinedJson(config.json());
    String text = new String(lined.bytes(), UTF_8);
    if (!Json.text(Json.parse(text)).equals(Json.text(config.json()))) {
      throw new AssertionError("the agent would be shown something else: " + text);
    }
    for (int line = (int) text.lines().count(); line > 0; line--) {
      if (config.json().at(lined.pointerAt(line)).isMissingNode()) {
        throw new AssertionError("line " + line + " stands for no member: " + text);
      }
    }
  }
}

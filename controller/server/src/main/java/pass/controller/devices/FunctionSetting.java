package pass.controller.devices;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import pass.controller.web.Json;
import pass.controller.web.Problem;

/**
 * What the operator asks of one function on one device. Left out, it runs.
 *
 * @param config stands under the config of each step that names the function
 */
record FunctionSetting(Boolean running, Map<String, String> config) {
  private static final int MOST_CONFIG_LENGTH = 64 << 10;

  FunctionSetting {
    running = running == null || running;
    config = Collections.unmodifiableMap(config == null ? Map.of() : new TreeMap<>(config));
    config.forEach(
        (key, value) -> {
          if (value == null) {
            throw Problem.invalid(Json.pointer("/config", key), "expected a text");
          }
        });
    if (Json.text(config).length() > MOST_CONFIG_LENGTH) {
      throw Problem.invalid("/config", "this is over the limit of 64 KiB");
    }
  }
}

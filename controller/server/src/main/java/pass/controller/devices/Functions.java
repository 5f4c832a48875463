package pass.controller.devices;

import java.util.Map;
import java.util.TreeMap;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.web.Json;
import tools.jackson.databind.node.ObjectNode;

/** The settings of functions. In the desired state each is named DEVICE/FUNCTION. */
@Component
public final class Functions {
  private final JdbcClient jdbc;
  private final DesiredState desired;

  Functions(JdbcClient jdbc, DesiredState desired) {
    this.jdbc = jdbc;
    this.desired = desired;
  }

  /** The name of the device that an object of the desired state is for. */
  public static String deviceOf(String objectName) {
    return objectName.substring(0, objectName.indexOf('/'));
  }

  Map<String, FunctionSetting> of(Device device) {
    Map<String, FunctionSetting> settings = new TreeMap<>();
    RowCallbackHandler add =
        row ->
            settings.put(
                row.getString(1), Json.MAPPER.readValue(row.getString(2), FunctionSetting.class));
    jdbc.sql("SELECT name, setting FROM device_functions WHERE device = ?")
        .param(device.id())
        .query(add);
    return settings;
  }

  /** Within a write, like the two below. Returns the revision. */
  long put(Device device, String function, FunctionSetting setting) {
    jdbc.sql(
            """
            INSERT INTO device_functions VALUES (?, ?, ?)
            ON CONFLICT (device, name) DO UPDATE SET setting = excluded.setting""")
        .params(device.id(), function, Json.text(setting))
        .update();
    ObjectNode body = Json.object().put("name", function).setAll((ObjectNode) Json.tree(setting));
    return desired.put(ObjectType.FUNCTION, device.name() + "/" + function, 0, body);
  }

  long remove(Device device, String function) {
    jdbc.sql("DELETE FROM device_functions WHERE device = ? AND name = ?")
        .params(device.id(), function)
        .update();
    return desired.delete(ObjectType.FUNCTION, device.name() + "/" + function, 0);
  }

  void removeAll(Device device) {
    desired.lock();
    of(device).keySet().forEach(function -> remove(device, function));
  }
}

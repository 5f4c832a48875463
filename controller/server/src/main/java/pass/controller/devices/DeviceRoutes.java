package pass.controller.devices;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.desired.DesiredState;
import pass.controller.web.Names;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Devices")
@RequestMapping("/api/v1/devices")
final class DeviceRoutes {
  private static final Duration USUAL_TOKEN_LIFE = Duration.ofDays(1);
  private static final Duration LONGEST_TOKEN_LIFE = Duration.ofDays(30);

  record NewDevice(String name, @Nullable Long tokenSeconds) {}

  record NewEnrolmentToken(@Nullable Long tokenSeconds) {}

  private final Devices devices;
  private final Functions functions;
  private final Fleet fleet;
  private final DesiredState desired;

  DeviceRoutes(Devices devices, Functions functions, Fleet fleet, DesiredState desired) {
    this.devices = devices;
    this.functions = functions;
    this.fleet = fleet;
    this.desired = desired;
  }

  @GetMapping
  @Operation(summary = "List the devices")
  Page<DeviceView> listDevices(Paging paging) {
    var rows = devices.after(paging.afterName(), paging.fetch());
    return paging.page(rows.stream().map(row -> view(row, null)).toList(), DeviceView::name);
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(summary = "Add a device, and get the one-time token that enrols its agent")
  DeviceView createDevice(Caller caller, @RequestBody NewDevice request) {
    String name = Names.check("/name", request.name());
    String token = devices.create(caller, name, life(request.tokenSeconds()));
    return view(devices.named(name), token);
  }

  @GetMapping("/{name}")
  @Operation(summary = "Show a device")
  DeviceView getDevice(@PathVariable String name) {
    return view(devices.named(name), null);
  }

  @DeleteMapping("/{name}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Operation(summary = "Revoke and forget a device")
  void deleteDevice(Caller caller, @PathVariable String name) {
    devices.delete(caller, name);
  }

  @PostMapping("/{name}/token")
  @Operation(summary = "Get a new enrolment token, whose use ends the device's certificate")
  DeviceView replaceDeviceToken(
      Caller caller,
      @PathVariable String name,
      @RequestBody(required = false) @Nullable NewEnrolmentToken request) {
    String token =
        devices.replaceToken(caller, name, life(request == null ? null : request.tokenSeconds()));
    return view(devices.named(name), token);
  }

  @PostMapping("/{name}/revoke")
  @Operation(summary = "End a device's certificate, token and connection")
  DeviceView revokeDevice(Caller caller, @PathVariable String name) {
    devices.revoke(caller, name);
    return view(devices.named(name), null);
  }

  private DeviceView view(Device row, @Nullable String token) {
    return DeviceView.of(row, fleet.of(row.id()), functions.of(row), desired.revision(), token);
  }

  private static Duration life(@Nullable Long seconds) {
    if (seconds != null && (seconds < 1 || seconds > LONGEST_TOKEN_LIFE.toSeconds())) {
      throw Problem.invalid(
          "/tokenSeconds", "expected a number from 1 to " + LONGEST_TOKEN_LIFE.toSeconds());
    }
    return seconds == null ? USUAL_TOKEN_LIFE : Duration.ofSeconds(seconds);
  }
}

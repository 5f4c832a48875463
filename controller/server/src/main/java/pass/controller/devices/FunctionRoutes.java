package pass.controller.devices;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.desired.Rollout.DeviceStatus;
import pass.controller.desired.Waiting;
import pass.controller.protocol.Bodies;
import pass.controller.store.Transactions;
import pass.controller.web.Etags;
import pass.controller.web.Notice;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Devices")
@RequestMapping("/api/v1/devices/{name}/functions/{function}")
final class FunctionRoutes {
  private final Devices devices;
  private final Functions functions;
  private final Fleet fleet;
  private final DesiredState desired;
  private final Transactions transactions;
  private final Waiting waiting;
  private final Audit audit;

  FunctionRoutes(
      Devices devices,
      Functions functions,
      Fleet fleet,
      DesiredState desired,
      Transactions transactions,
      Waiting waiting,
      Audit audit) {
    this.devices = devices;
    this.functions = functions;
    this.fleet = fleet;
    this.desired = desired;
    this.transactions = transactions;
    this.waiting = waiting;
    this.audit = audit;
  }

  @GetMapping
  @Operation(summary = "Show what is asked of a function on a device")
  ResponseEntity<FunctionSetting> getFunction(
      @PathVariable String name, @PathVariable String function) {
    FunctionSetting setting = functions.of(devices.named(name)).get(function);
    if (setting == null) {
      throw Problem.notFound("setting for the function", function);
    }
    return Etags.ok(setting);
  }

  @PutMapping
  @Operation(summary = "Start, stop or reconfigure a function on a device")
  ResponseEntity<Written<FunctionSetting>> putFunction(
      Caller caller,
      @PathVariable String name,
      @PathVariable String function,
      WriteOptions options,
      @RequestBody FunctionSetting setting) {
    if (!function.matches("[A-Za-z0-9_.-]{1,64}")) {
      throw Problem.invalid(null, "a function's name is 1 to 64 of a-z A-Z 0-9 _ . -");
    }
    return change(caller, name, function, options, setting).ok(setting);
  }

  @DeleteMapping
  @Operation(summary = "Let a function run with its steps' own config again")
  ResponseEntity<Written<Void>> deleteFunction(
      Caller caller,
      @PathVariable String name,
      @PathVariable String function,
      WriteOptions options) {
    return change(caller, name, function, options, null).deleted();
  }

  private Outcome change(
      Caller caller,
      String name,
      String function,
      WriteOptions options,
      @Nullable FunctionSetting setting) {
    List<Notice> warnings = new ArrayList<>();
    long revision =
        transactions.write(
            () -> {
              desired.lock();
              Device device = devices.named(name);
              check(functions.of(device), function, options, setting);
              if (setting != null && !device.functions().contains(function)) {
                warnings.add(Notice.of("the device has not said that it can run " + function));
              }
              return options.dryRun()
                  ? desired.revision()
                  : store(caller, device, function, setting);
            });
    return waiting.finish(
        options, revision, 0, warnings, timeout -> await(name, revision, timeout));
  }

  /** For this device alone: the others have nothing to apply. One that is not enrolled is late. */
  private List<DeviceStatus> await(String name, long revision, Duration timeout) {
    List<DeviceStatus> status = fleet.await(revision, 0, name::equals, timeout);
    return status.isEmpty()
        ? List.of(new DeviceStatus(name, false, 0, List.of(), List.of()))
        : status;
  }

  private static void check(
      Map<String, FunctionSetting> all,
      String function,
      WriteOptions options,
      @Nullable FunctionSetting setting) {
    if (!all.containsKey(function) && setting == null) {
      throw Problem.notFound("setting for the function", function);
    }
    if (!all.containsKey(function) && all.size() >= Bodies.NAMES) {
      throw Problem.conflict("a device has at most %d functions".formatted(Bodies.NAMES));
    }
    options.check(all.get(function));
  }

  private long store(
      Caller caller, Device device, String function, @Nullable FunctionSetting setting) {
    long revision =
        setting == null
            ? functions.remove(device, function)
            : functions.put(device, function, setting);
    String action = setting == null ? "function.delete" : "function.put";
    audit.record(caller, Space.OPERATOR, action, device.name() + "/" + function);
    return revision;
  }
}

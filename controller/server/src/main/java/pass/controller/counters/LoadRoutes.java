package pass.controller.counters;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.devices.Devices;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Counters")
final class LoadRoutes {
  private final Loads loads;
  private final Devices devices;

  LoadRoutes(Loads loads, Devices devices) {
    this.loads = loads;
    this.devices = devices;
  }

  @GetMapping("/api/v1/devices/{name}/load")
  @Operation(summary = "Show each worker's load, how full the tables are, and the largest flows")
  Load getDeviceLoad(@PathVariable String name) {
    return loads.of(devices.idOf(name).orElseThrow(() -> Problem.notFound("device", name)));
  }
}

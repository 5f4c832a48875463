package pass.controller.planning;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.web.Problem;

/** What takes a core for a while. It runs one at a time, since each would spoil another's times. */
@Component
final class Planner {
  private interface Work<T> {
    T run() throws IOException;
  }

  private final Semaphore turn = new Semaphore(1);
  private final Inspections inspections;
  private final Calibrations calibrations;
  private final Rigs rigs;

  Planner(Inspections inspections, Calibrations calibrations, Rigs rigs) {
    this.inspections = inspections;
    this.calibrations = calibrations;
    this.rigs = rigs;
  }

  Calibration calibrate(
      Caller caller,
      Subject device,
      @Nullable String tenant,
      @Nullable String policy,
      int packets,
      int runs)
      throws IOException {
    String which = tenant == null && policy == null ? "no policy" : "no such policy";
    Inspection inspection =
        inspections
            .busiest(device, tenant, policy)
            .orElseThrow(
                () ->
                    Problem.conflict(
                        "the device has %s with an ids step and rules".formatted(which)));
    Rigs.Use<Readings> use = rig -> new Calibrator(rig).calibrate(inspection, packets, runs);
    calibrations.store(caller, device, alone(() -> rigs.with(inspection, true, use)));
    return calibration(device);
  }

  Calibration calibration(Subject device) {
    Basis basis =
        find(device)
            .orElseThrow(() -> Problem.notFound("calibration of the device", device.name()));
    return Calibration.of(basis);
  }

  Basis basis(Subject device) {
    return find(device)
        .orElseThrow(
            () ->
                Problem.conflict(
                    "the device is not calibrated yet: passctl plan calibrate " + device.name()));
  }

  Forecast forecast(Basis basis, Hardware hardware, InputStream capture) throws IOException {
    Rigs.Use<Forecast> use =
        rig -> {
          var trial = new Rig.Trial(rig.store(capture), 1);
          Sample sample = rig.measure(List.of(trial), basis.readings().runs()).get(trial);
          return Forecast.ofCapture(basis, hardware, sample, basis.warnings(sample, rig));
        };
    return alone(() -> rigs.with(basis.inspection(), false, use));
  }

  ScaleOut scaleOut(ScaleOut.Question question, InputStream capture) throws IOException {
    Inspection inspection = question.basis().inspection();
    return alone(() -> rigs.with(inspection, false, rig -> question.of(rig, rig.store(capture))));
  }

  ScaleOut scaleOut(ScaleOut.Question question, FlowSizes sizes, int concurrent)
      throws IOException {
    return alone(() -> question.of(sizes, concurrent));
  }

  private Optional<Basis> find(Subject device) {
    return calibrations
        .of(device)
        .map(
            readings ->
                new Basis(
                    device,
                    readings,
                    inspections.successor(device, readings.source()).orElse(null)));
  }

  private <T> T alone(Work<T> work) throws IOException {
    if (!turn.tryAcquire()) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS, "another plan or calibration is running; try again");
    }
    try {
      return work.run();
    } finally {
      turn.release();
    }
  }
}

package pass.controller.desired;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import pass.controller.desired.Rollout.DeviceStatus;
import pass.controller.web.Notice;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/** ?wait: accepted is not applied. */
@Component
public final class Waiting {
  private final WaitingRoom room = new WaitingRoom();
  private final ObjectProvider<Rollout> rollout;

  Waiting(ObjectProvider<Rollout> rollout) {
    this.rollout = rollout;
  }

  public List<DeviceStatus> status(long tenant) {
    return rollout.getObject().status(tenant);
  }

  /** Call it after the commit. If asked to wait, returns once the revision is live, or throws. */
  public Outcome finish(WriteOptions options, long revision, long tenant, List<Notice> warnings) {
    return finish(
        options,
        revision,
        tenant,
        warnings,
        timeout -> rollout.getObject().await(revision, tenant, timeout));
  }

  /**
   * For a change that concerns other devices than its tenant's: {@code awaiting} waits for those.
   */
  public Outcome finish(
      WriteOptions options,
      long revision,
      long tenant,
      List<Notice> warnings,
      Function<Duration, List<DeviceStatus>> awaiting) {
    if (options.waitFor() == null || options.dryRun()) {
      return new Outcome(revision, warnings, options.dryRun());
    }
    List<DeviceStatus> devices = await(revision, tenant, () -> awaiting.apply(options.waitFor()));
    List<Notice> all = new ArrayList<>(warnings);
    for (DeviceStatus device : devices) {
      if (device.applied() >= revision && !device.errors().isEmpty()) {
        String why = "device %s refused it: %s".formatted(device.device(), device.errors().get(0));
        throw notLive(HttpStatus.BAD_GATEWAY, revision, why).with("devices", devices);
      }
      device.warnings().forEach(text -> all.add(Notice.of(device.device() + ": " + text)));
    }
    for (DeviceStatus device : devices) {
      if (device.applied() < revision) {
        String why = device.connected() ? " has not applied it yet" : " is not connected";
        throw notLive(HttpStatus.GATEWAY_TIMEOUT, revision, "device " + device.device() + why)
            .with("devices", devices);
      }
    }
    if (devices.isEmpty()) {
      all.add(Notice.of("no enrolled device enforces this yet"));
    }
    return new Outcome(revision, all, false);
  }

  private List<DeviceStatus> await(
      long revision, long tenant, Supplier<List<DeviceStatus>> awaiting) {
    if (!room.enter(tenant)) {
      throw notLive(HttpStatus.GATEWAY_TIMEOUT, revision, "too many requests are waiting");
    }
    try {
      return awaiting.get();
    } catch (DataAccessException e) {
      throw notLive(HttpStatus.GATEWAY_TIMEOUT, revision, "the database went away");
    } finally {
      room.leave(tenant);
    }
  }

  private static Problem notLive(HttpStatus status, long revision, String why) {
    return new Problem(
            status,
            "the change is accepted as revision %d, but not live: %s".formatted(revision, why))
        .with("accepted", true)
        .with("revision", revision);
  }
}

package pass.controller.southbound;

import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.alerts.Spools;
import pass.controller.devices.Devices;
import pass.controller.store.RetentionClock;

/** Tells the store of alerts which devices still exist. */
@Component
final class SpoolRetention {
  private final Spools spools;
  private final Devices devices;
  private final RetentionClock clock;

  SpoolRetention(Spools spools, Devices devices, RetentionClock clock) {
    this.clock = clock;
    this.spools = spools;
    this.devices = devices;
  }

  @Scheduled(initialDelay = 10, fixedDelay = 60, timeUnit = TimeUnit.MINUTES)
  void prune() {
    spools.prune(clock.now(), name -> devices.idOf(name).isPresent());
  }
}

package pass.controller.devices;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;
import pass.controller.desired.Rollout;

/** The enrolled devices in memory, and the requests that are waiting for them. */
@Component
final class Fleet implements Rollout {
  private final class Waiter {
    final long revision;
    final Predicate<String> names;
    final Set<Long> behind = new HashSet<>();
    final CountDownLatch done = new CountDownLatch(1);

    Waiter(long revision, Predicate<String> names) {
      this.revision = revision;
      this.names = names;
    }

    void lookAt(Set<Long> ids) {
      for (Long id : ids) {
        Standing device = devices.get(id);
        if (device != null && names.test(device.name()) && device.progress().applied() < revision) {
          behind.add(id);
        } else {
          behind.remove(id);
        }
      }
      if (behind.isEmpty()) {
        done.countDown();
      }
    }
  }

  private final DesiredState desired;
  private final Map<Long, Standing> devices = new HashMap<>();
  private final Set<Waiter> waiters = new HashSet<>();

  Fleet(DesiredState desired) {
    this.desired = desired;
  }

  @Override
  public List<DeviceStatus> status(long tenant) {
    return status(tenant, placement(tenant));
  }

  @Override
  public List<DeviceStatus> await(long revision, long tenant, Duration timeout) {
    return await(revision, tenant, placement(tenant), timeout);
  }

  List<DeviceStatus> await(long revision, long tenant, Predicate<String> names, Duration timeout) {
    var waiter = new Waiter(revision, names);
    synchronized (this) {
      waiter.lookAt(devices.keySet());
      waiters.add(waiter);
    }
    try {
      waiter.done.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    synchronized (this) {
      waiters.remove(waiter);
    }
    return status(tenant, names);
  }

  synchronized Optional<Standing> of(long device) {
    return Optional.ofNullable(devices.get(device));
  }

  synchronized List<Standing> all() {
    return List.copyOf(devices.values());
  }

  synchronized void replaceAll(Map<Long, Standing> now) {
    Set<Long> ids = new HashSet<>(devices.keySet());
    ids.addAll(now.keySet());
    devices.clear();
    devices.putAll(now);
    waiters.forEach(waiter -> waiter.lookAt(ids));
  }

  synchronized void put(Link link) {
    devices.put(link.device(), link);
    changed(link.device());
  }

  synchronized void changed(long device) {
    waiters.forEach(waiter -> waiter.lookAt(Set.of(device)));
  }

  private Predicate<String> placement(long tenant) {
    Optional<Set<String>> names = tenant == 0 ? Optional.empty() : desired.placement(tenant);
    return name -> names.isEmpty() || names.get().contains(name);
  }

  private List<DeviceStatus> status(long tenant, Predicate<String> names) {
    return all().stream()
        .filter(device -> names.test(device.name()))
        .sorted(Comparator.comparing(Standing::name))
        .map(device -> seenBy(tenant, device))
        .toList();
  }

  private static DeviceStatus seenBy(long tenant, Standing device) {
    Progress progress = device.progress();
    return new DeviceStatus(
        device.name(),
        device.connected(),
        progress.applied(),
        messages(progress.errors(), tenant),
        Stream.concat(messages(progress.warnings(), tenant).stream(), refusals(progress, tenant))
            .toList());
  }

  /**
   * The operator's rule sets and variables can make a device refuse tenants that changed nothing.
   */
  private static Stream<String> refusals(Progress progress, long viewer) {
    if (viewer != 0) {
      return Stream.empty();
    }
    List<Remark> refused =
        progress.errors().stream().filter(each -> each.tenant() != null).toList();
    String more = refused.size() > 1 ? " (and %d more)".formatted(refused.size() - 1) : "";
    return refused.stream()
        .limit(1)
        .map(
            first ->
                "tenant \"%s\" keeps its earlier policies: %s%s"
                    .formatted(first.tenant(), first.message(), more));
  }

  private static List<String> messages(List<Remark> remarks, long tenant) {
    return remarks.stream()
        .filter(remark -> remark.uid() == tenant && (tenant != 0 || remark.tenant() == null))
        .map(Remark::message)
        .toList();
  }
}

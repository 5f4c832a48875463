package pass.controller.web;

import java.util.HashMap;
import java.util.Map;
import org.springframework.http.HttpStatus;

/** Bounds how many requests of a kind run at once. The operator is not crowded out by tenants. */
public final class Places {
  public interface Place extends AutoCloseable {
    @Override
    void close();
  }

  private final Map<Long, Integer> taken = new HashMap<>();
  private final String what;
  private final int mostOfTenant;
  private final int mostOfAll;
  private int total;

  public Places(String what, int mostOfTenant, int mostOfAll) {
    this.what = what;
    this.mostOfTenant = mostOfTenant;
    this.mostOfAll = mostOfAll;
  }

  /** {@code tenant} is the caller's, or zero. */
  public synchronized Place take(long tenant) {
    if (tenant != 0 && taken.getOrDefault(tenant, 0) >= mostOfTenant) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS,
          mostOfTenant == 1
              ? "a tenant's %s run one at a time".formatted(what)
              : "a tenant may have %d %s at once".formatted(mostOfTenant, what));
    }
    if (total >= mostOfAll - (tenant == 0 ? 0 : mostOfTenant)) {
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "too many " + what + " are running");
    }
    add(tenant, 1);
    return () -> add(tenant, -1);
  }

  public synchronized int total() {
    return total;
  }

  private synchronized void add(long tenant, int count) {
    taken.merge(tenant, count, (had, more) -> had + more == 0 ? null : had + more);
    total += count;
  }
}

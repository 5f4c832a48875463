package pass.controller.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import pass.controller.web.Problem;

class RateLimitTest {
  private final AtomicLong clock = new AtomicLong();

  @Test
  void aTenantSpendsOnlyItsOwnAllowanceAndGetsItBack() {
    RateLimit limit = new RateLimit(2, clock::get);
    for (int i = 0; i < 2 * RateLimit.BURST_SECONDS; i++) {
      limit.admit(1);
      limit.leave(1);
    }

    assertThatThrownBy(() -> limit.admit(1)).hasMessageContaining("2 requests a second");
    limit.admit(2);
    clock.addAndGet(Duration.ofMillis(500).toNanos());
    limit.admit(1);
    assertThatThrownBy(() -> limit.admit(1)).isInstanceOf(Problem.class);
  }

  @Test
  void theFlagLimitsEachTenantsRequestsAndNotTheOperators() {
    try (var controller = TestController.start(Vendor.SQLITE, "--rate-limit=1")) {
      Api loud = controller.newTenant().admin();
      Reply refusal =
          Stream.generate(() -> loud.get("/me"))
              .limit(10_000)
              .filter(reply -> reply.status() != 200)
              .findFirst()
              .orElseThrow();

      assertThat(refusal.expect(429).at("/detail")).contains("1 requests a second");
      assertThat(refusal.headers().firstValue("Retry-After")).isPresent();
      controller.newTenant().admin().get("/me").expect(200);
      for (int i = 0; i < 4 * RateLimit.BURST_SECONDS; i++) {
        controller.operator().get("/me").expect(200);
      }
    }
  }

  @Test
  void aTenantCannotHoldEveryThreadEvenWithNoLimitOnRate() {
    RateLimit limit = new RateLimit(0, clock::get);
    for (int i = 0; i < RateLimit.MOST_AT_ONCE; i++) {
      limit.admit(1);
    }

    assertThatThrownBy(() -> limit.admit(1)).hasMessageContaining("at once");
    limit.leave(1);
    limit.admit(1);
  }

  @Test
  void busyTenantsLeaveThreadsToQuietOnesAndAllToTheOperator() {
    RateLimit limit = new RateLimit(1000, clock::get);
    for (int i = 0; i < RateLimit.CROWDED; i++) {
      limit.admit(1 + i % 16);
    }
    assertThatThrownBy(() -> limit.admit(1)).hasMessageContaining("too many requests");

    for (int i = RateLimit.CROWDED; i < RateLimit.MOST_OF_ALL; i++) {
      limit.admit(i / RateLimit.FEW);
    }
    assertThatThrownBy(() -> limit.admit(9999)).hasMessageContaining("too many requests");
    limit.admit(0);
    limit.leave(1);
    limit.admit(9999);
  }

  @Test
  void aRefusedRequestKeepsNoPlace() {
    Api admin = TestController.shared(Vendor.SQLITE).newTenant().admin();
    for (int i = 0; i <= RateLimit.MOST_AT_ONCE; i++) {
      admin.get("//actuator/prometheus").expect(403);
    }

    admin.get("/me").expect(200);
  }
}

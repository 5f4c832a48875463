package pass.controller.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RetentionClockTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
  private static final Duration YEAR = Duration.ofDays(365);

  private Duration elapsed = Duration.ZERO;
  private Duration error = Duration.ZERO;
  private final RetentionClock clock =
      new RetentionClock(() -> START.plus(elapsed).plus(error), () -> elapsed.toNanos());

  @Test
  void aStepForwardsAgesNothingUntilItHasStoodForADay() {
    error = YEAR;
    assertThat(clock.now()).isEqualTo(START);
    elapsed = Duration.ofHours(23);
    assertThat(clock.now()).isEqualTo(START.plus(elapsed));
    elapsed = Duration.ofHours(24);
    assertThat(clock.now()).isEqualTo(START.plus(elapsed).plus(YEAR));
  }

  @Test
  void eachStepIsDoubtedAnew() {
    error = YEAR;
    assertThat(clock.now()).isEqualTo(START);
    error = Duration.ZERO;
    elapsed = Duration.ofDays(2);
    assertThat(clock.now()).isEqualTo(START.plus(elapsed));
    error = YEAR;
    assertThat(clock.now()).isEqualTo(START.plus(elapsed));
  }

  @Test
  void aSmallStepOrOneBackIsFollowedAtOnce() {
    error = Duration.ofMinutes(5);
    assertThat(clock.now()).isEqualTo(START.plus(error));
    error = YEAR.negated();
    assertThat(clock.now()).isEqualTo(START.minus(YEAR));
  }
}

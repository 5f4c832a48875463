package pass.controller.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pass.controller.web.Problem;

class ProgramsTest {
  private static final String STALLING = "exec sleep 600";
  private static final Duration BRIEF = Duration.ofMillis(20);

  @Test
  void anEngineThatChecksForTooLongIsEnded(@TempDir Path folder) throws IOException {
    try (Programs slow = StandIn.running("exec sleep $1", folder)) {
      assertThat(slow.engine(List.of("0.1"), new byte[0], Duration.ofDays(1)).status()).isZero();
      assertEndedAndRefused(() -> slow.engine(List.of("600"), new byte[0], BRIEF));
    }
  }

  @Test
  void aCompilerPastItsTimeIsNeverTakenForABrokenOne(@TempDir Path folder) throws IOException {
    try (Programs stalled = StandIn.running(STALLING, folder)) {
      // The kill races with the thread that it wakes, which is reading or still writing.
      for (int round = 0; round < 10; round++) {
        assertEndedAndRefused(() -> stalled.compile(new byte[1], BRIEF));
        assertEndedAndRefused(() -> stalled.compile(new byte[2 << 20], BRIEF));
      }
    }
  }

  private static void assertEndedAndRefused(ThrowingCallable check) {
    Set<ProcessHandle> earlier = ProcessHandle.current().children().collect(Collectors.toSet());
    assertThatExceptionOfType(Problem.class)
        .isThrownBy(check)
        .withMessageContaining("took over the limit")
        .satisfies(problem -> assertThat(problem.status().value()).isEqualTo(422));
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() -> ProcessHandle.current().children().allMatch(earlier::contains));
  }
}

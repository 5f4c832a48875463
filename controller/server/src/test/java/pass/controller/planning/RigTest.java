package pass.controller.planning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pass.controller.programs.Programs;
import pass.controller.programs.StandIn;
import pass.controller.web.Problem;

class RigTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final long GIB = 1L << 30;

  // The rig names the summary's file before -l and a folder.
  private static final String ENGINE =
      """
      shift $(($# - 3))
      sleep 0.2
      echo '{"workers": [{}], "cpu_seconds": 1, "seconds": 1, "packets": 1, "bytes": 60,
        "inspected": {"tcp_syn": 1}}' > "$1"
      """;

  private final Path folder;
  private final Programs programs;

  RigTest(@TempDir Path folder) throws IOException {
    this.folder = folder;
    programs = StandIn.running(ENGINE, folder);
  }

  @AfterEach
  void stop() {
    programs.close();
  }

  @Test
  void theRunsOfARequestShareItsTime() throws IOException {
    assertThat(measure(2, DAY, GIB).frames()).isOne();
    assertRefused(() -> measure(9, Duration.ofSeconds(1), GIB), "minutes");
  }

  @Test
  void aRunPastItsMemoryIsEnded() throws IOException {
    assertThat(measure(1, DAY, GIB).frames()).isOne();
    assertRefused(() -> measure(9, DAY, 1024), "of memory");
  }

  private Sample measure(int runs, Duration patience, long mostMemory) throws IOException {
    Path own = Files.createTempDirectory(folder, null);
    Rig rig = new Rig(programs, own, List.of(), new Rig.Allowance(patience, mostMemory));
    var trial = new Rig.Trial(rig.newFile(), 1);
    return rig.measure(List.of(trial), runs).get(trial);
  }

  private static void assertRefused(ThrowingCallable request, String limit) {
    assertThatExceptionOfType(Problem.class)
        .isThrownBy(request)
        .withMessageContaining(limit)
        .satisfies(problem -> assertThat(problem.status().value()).isEqualTo(422));
  }
}

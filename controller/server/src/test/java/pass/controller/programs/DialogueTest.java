package pass.controller.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialogueTest {
  @ParameterizedTest
  @CsvSource({
    "exec sleep 60,           0,  1000, TIME",
    "exec sleep 60,           60, 0,    MEMORY",
    "exec cat /dev/zero,      60, 1000, OUTPUT",
    "ulimit -c 0; kill -XCPU $$, 60, 1000, CPU_TIME",
    "exit 1,                  60, 1000, FAULT"
  })
  void aProcessPastALimitIsEnded(String script, int seconds, long mebibytes, Dialogue.End end)
      throws IOException {
    Process process = new ProcessBuilder("sh", "-c", script).start();
    var limits = new Dialogue.Limits(Duration.ofSeconds(seconds), mebibytes << 20, 100);
    try (var dialogue = new Dialogue(process, limits, watch -> new Thread(watch).start())) {
      assertThatThrownBy(dialogue::readLine).isInstanceOf(IOException.class);
      assertThat(dialogue.end()).isEqualTo(end);
    }
    assertThat(process.isAlive()).isFalse();
  }
}

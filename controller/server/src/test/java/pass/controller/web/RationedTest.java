package pass.controller.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RationedTest {
  @Test
  void anUploadEndsAtItsSizeOrItsTime() throws IOException {
    assertThat(read(10, Duration.ofDays(1))).hasSize(10);
    assertThatThrownBy(() -> read(11, Duration.ofDays(1))).hasMessage("too large");
    assertThatThrownBy(() -> read(1, Duration.ZERO)).hasMessageContaining("took over");
  }

  private static byte[] read(int size, Duration patience) throws IOException {
    var source = new ByteArrayInputStream(new byte[size]);
    return new Rationed(source, 10, patience, Problem.badRequest("too large")).readAllBytes();
  }
}

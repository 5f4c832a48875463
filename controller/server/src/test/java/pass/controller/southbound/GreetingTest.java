package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;

class GreetingTest {
  static class Impatient {
    @Bean
    @Primary
    Timing briefGreeting() {
      return new Timing(600, 1);
    }
  }

  @Test
  void aPeerThatNeverMakesItselfKnownIsSentAway() throws IOException {
    int port = Scratch.freePort();
    List<String> arguments = List.of("--southbound=127.0.0.1:" + port);
    try (var unused = TestController.start(arguments, Impatient.class);
        var silent = new Socket(InetAddress.getLoopbackAddress(), port)) {
      silent.setSoTimeout(60_000);
      // What comes before the end is at most TLS's farewell.
      assertThat(silent.getInputStream().readAllBytes()).hasSizeLessThan(100);
    }
  }
}

package pass.controller.whatif;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class TurnsTest {
  @Test
  void oneThatFindsNoTurnInTimeIsRefused() {
    Turns turns = new Turns(1, Duration.ZERO);
    assertThatThrownBy(() -> turns.take(() -> turns.take(() -> 1)))
        .hasMessageContaining("too many");
    assertThat(turns.take(() -> 1)).isOne();
  }

  @Test
  void aTenantThatComesAgainGoesBehindThoseThatWait() {
    Turns turns = Turns.outlasting(1, Duration.ofMinutes(5));
    List<String> order = new CopyOnWriteArrayList<>();
    Thread other = new Thread(() -> turns.take(() -> order.add("other")));
    turns.take(
        () -> {
          other.start();
          await()
              .atMost(Duration.ofMinutes(1))
              .until(() -> other.getState() == Thread.State.TIMED_WAITING);
          return order.add("eager");
        });
    turns.take(() -> order.add("eager"));
    assertThat(order).containsExactly("eager", "other", "eager");
  }
}

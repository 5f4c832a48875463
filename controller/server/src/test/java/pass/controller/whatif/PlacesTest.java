package pass.controller.whatif;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class PlacesTest {
  @Test
  void aTenantHasOnePlaceAndThereAreOnlySoMany() {
    Places places = new Places(2, 1, Duration.ZERO);
    Places.Place first = places.take(1);
    assertThatThrownBy(() -> places.take(1)).hasMessageContaining("one what-if at a time");
    places.take(2);
    assertThatThrownBy(() -> places.take(3)).hasMessageContaining("too many");
    first.close();
    places.take(3);
  }

  @Test
  void oneThatFindsNoTurnInTimeIsRefused() {
    Places places = new Places(2, 1, Duration.ZERO);
    assertThatThrownBy(() -> places.inTurn(() -> places.inTurn(() -> 1)))
        .hasMessageContaining("too many");
    assertThat(places.inTurn(() -> 1)).isOne();
  }

  @Test
  void aTenantThatComesAgainGoesBehindThoseThatWait() {
    Places places = new Places(2, 1, Duration.ofMinutes(1));
    List<String> order = new CopyOnWriteArrayList<>();
    Thread other = new Thread(() -> places.inTurn(() -> order.add("other")));
    places.inTurn(
        () -> {
          other.start();
          await().until(() -> other.getState() == Thread.State.TIMED_WAITING);
          return order.add("eager");
        });
    places.inTurn(() -> order.add("eager"));
    assertThat(order).containsExactly("eager", "other", "eager");
  }
}

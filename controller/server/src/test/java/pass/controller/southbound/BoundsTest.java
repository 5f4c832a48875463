package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class BoundsTest {
  @Test
  void oneAddressCannotTakeEveryPlaceForStrangers() throws UnknownHostException {
    InetAddress one = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    InetAddress other = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
    var strangers = new Strangers(3, 2);
    assertThat(List.of(one, one, one, other, other).stream().map(strangers::enter))
        .containsExactly(true, true, false, true, false);
    strangers.leave(one);
    assertThat(strangers.enter(other)).isTrue();
  }

  @Test
  void aBegunHandshakeGoesFirstThenTheNewestAndAClosedOneNever() throws InterruptedException {
    BlockingQueue<String> done = new LinkedBlockingQueue<>();
    var busy = new Semaphore(0);
    try (var handshakes = new Handshakes(1)) {
      Executor begun = handshakes.executorFor(new EmbeddedChannel());
      begun.execute(busy::acquireUninterruptibly);
      handshakes.executorFor(new EmbeddedChannel()).execute(() -> done.add("old"));
      handshakes.executorFor(new EmbeddedChannel()).execute(() -> done.add("new"));
      var gone = new EmbeddedChannel();
      handshakes.executorFor(gone).execute(() -> done.add("gone"));
      gone.close().sync();
      begun.execute(() -> done.add("begun"));
      busy.release();
      assertThat(List.of(done.take(), done.take(), done.take()))
          .containsExactly("begun", "new", "old");
    }
  }

  @Test
  void aBudgetIsLentInTheOrderOfAsking() {
    var budget = new Budget(10);
    List<String> granted = new ArrayList<>();
    assertThat(budget.take(25, () -> granted.add("larger than the budget"))).isTrue();
    assertThat(budget.take(10, () -> granted.add("second"))).isFalse();
    assertThat(budget.take(1, () -> granted.add("third"))).isFalse();
    budget.giveBack(25);
    assertThat(granted).containsExactly("second");
    budget.giveBack(10);
    assertThat(granted).containsExactly("second", "third");
  }
}

package pass.controller.desired;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class WaitingRoomTest {
  private final WaitingRoom room = new WaitingRoom();

  @Test
  void aFewBusyTenantsLeaveRoomForTheOthers() {
    assertThat(admitted(LongStream.range(0, 1000).map(n -> n % 4))).isEqualTo(128);
    assertThat(admitted(LongStream.of(7, 7, 7))).isEqualTo(2);
    assertThat(admitted(LongStream.range(100, 1000))).isEqualTo(126);

    room.leave(7);
    assertThat(admitted(LongStream.of(7, 8))).isEqualTo(1);
  }

  private long admitted(LongStream tenants) {
    return tenants.filter(room::enter).count();
  }
}

package pass.controller.authority;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.KeyPair;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.settings.Flags;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.store.Database;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;

class AuthorityTest {
  @Test
  void oneThatWasMadeWithAnEndStillServesPastIt() throws Exception {
    Flags flags = new Flags();
    flags.data = Scratch.directory();
    KeyPair keys = Signer.newKeys();
    var over = new Signer.Life(Instant.EPOCH, Instant.parse("2000-01-01T00:00:00Z"));
    String pem = Pem.write(new Signer(keys).signItself(over));
    try (Database database = new Database(flags)) {
      JdbcClient.create(database.pool())
          .sql("INSERT INTO authority VALUES (1, ?, ?)")
          .params(Pem.write("PRIVATE KEY", keys.getPrivate().getEncoded()), pem)
          .update();
    }

    try (var controller = TestController.start(List.of("--data=" + flags.data));
        Peer peer = TestDevice.enrol(controller).hello(0)) {
      assertThat(controller.bean(Authority.class).pem()).isEqualTo(pem);
      assertThat(peer.nextGroup()).isNotEmpty();
    }
  }
}

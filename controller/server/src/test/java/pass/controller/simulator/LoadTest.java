package pass.controller.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import picocli.CommandLine;

class LoadTest {
  @Test
  void aSmallCrowdFollowsChangesAndHasEachAlertStoredOnce() {
    try (var controller = TestController.start(Vendor.SQLITE)) {
      int status =
          new CommandLine(new Load())
              .execute(
                  "--url=" + controller.operator().url(),
                  "--token-file=" + controller.flags().data.resolve("operator.token"),
                  "--southbound=127.0.0.1:" + controller.flags().southbound.getPort(),
                  "--agents=10",
                  "--changes=2",
                  "--seconds=0");
      assertThat(status).isZero();
    }
  }
}

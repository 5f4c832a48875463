package pass.controller.rulesets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static pass.controller.rulesets.Archives.rule;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import pass.controller.support.Reply;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

/** The engine here notes each check of own rules, and holds one up when it is told to. */
class OperatorVariablesTest {
  private static final String ENGINE =
      """
      #!/bin/sh
      cd '%s' || exit 3
      case "$*" in *--no-cache*)
        echo >>checks
        if mv hold held 2>/dev/null; then while [ -e held ]; do sleep 0.05; done; fi
      esac
      exec '%s' "$@"
      """;

  private final Path folder = Scratch.directory();
  private final TestController controller;
  private final TestTenant early;
  private final TestTenant late;

  OperatorVariablesTest() throws IOException {
    Path real = TestController.shared(Vendor.SQLITE).flags().engine.toAbsolutePath();
    Path engine = Files.writeString(folder.resolve("engine"), ENGINE.formatted(folder, real));
    assertThat(engine.toFile().setExecutable(true)).isTrue();
    controller = TestController.start(Vendor.SQLITE, "--engine=" + engine);
    controller.operator().put("/operator/variables", "{A_PORTS: 1, B_PORTS: 2}").expect(200);
    early = controller.newTenant();
    late = controller.newTenant();
    early.admin().put(early.path("/rules"), rule(1)).expect(200);
    late.admin().put(late.path("/rules"), rule(1)).expect(200);
  }

  @AfterEach
  void stop() throws IOException {
    Files.deleteIfExists(folder.resolve("held"));
    controller.close();
  }

  @Test
  void tenantsWriteWhileTheirRulesAreCheckedAndWhatTheyWriteIsCheckedToo() throws Exception {
    Files.createFile(folder.resolve("hold"));
    CompletableFuture<Reply> removal =
        CompletableFuture.supplyAsync(
            () -> controller.operator().patch("/operator/variables", "{A_PORTS: null}"));
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("held")));

    String needy = rule(1).replace("-> any any", "-> any $A_PORTS");
    early.admin().put(early.path("/rules"), needy).expect(200);
    Files.delete(folder.resolve("held"));
    assertThat(removal.get().expect(422).at("/detail")).contains(early.name(), "$A_PORTS");

    Files.delete(folder.resolve("checks"));
    controller.operator().patch("/operator/variables", "{B_PORTS: null}").expect(200);
    assertThat(Files.readAllLines(folder.resolve("checks"))).as("one for each tenant").hasSize(2);
  }
}

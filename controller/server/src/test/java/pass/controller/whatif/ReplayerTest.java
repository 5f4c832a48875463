package pass.controller.whatif;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pass.controller.access.Space;
import pass.controller.policies.Configs;
import pass.controller.policies.Holdings;
import pass.controller.policies.Translator;
import pass.controller.programs.Programs;
import pass.controller.programs.StandIn;
import pass.controller.rulesets.RuleSupply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Problem;

class ReplayerTest {
  private static final String RESULT = "{\"result\": {\"truncated\": true}}";

  private final TestController controller = TestController.shared(Vendor.SQLITE);
  private final TestTenant acme = controller.newTenant();

  @Test
  void aResultHasAtMost32MiB(@TempDir Path folder) throws IOException {
    assertThat(replayWithAResultOf(32 << 20, folder).truncated()).isTrue();
    assertThatExceptionOfType(Problem.class)
        .isThrownBy(() -> replayWithAResultOf((32 << 20) + 1, folder))
        .withMessageContaining("32 MiB of results")
        .satisfies(problem -> assertThat(problem.status().value()).isEqualTo(422));
  }

  private Comparison replayWithAResultOf(int bytes, Path folder) throws IOException {
    Files.writeString(
        folder.resolve("result"), " ".repeat(bytes - RESULT.length()) + RESULT + "\n");
    Holdings holdings = controller.bean(Configs.class).of(new Space(acme.uid(), acme.name()));
    try (Programs engine = StandIn.running("read -r job; exec cat result", folder);
        Upload upload = new Upload(folder, 1)) {
      var replayer =
          new Replayer(
              controller.bean(Documents.class),
              controller.bean(Translator.class),
              controller.bean(RuleSupply.class),
              engine,
              controller.flags());
      return replayer.compare(holdings, holdings, upload, new Replayer.Options(1, false, false));
    }
  }
}

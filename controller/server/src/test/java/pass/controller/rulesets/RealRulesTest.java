package pass.controller.rulesets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

class RealRulesTest {
  private static final Path ET_OPEN = Path.of("../../../shared/rules/et-open.rules.xz");

  @Test
  void etOpenLoadsWithAResultForEveryRule() throws IOException {
    assumeTrue(Files.exists(ET_OPEN), "there is no ../shared/rules");
    try (var controller = TestController.start(Vendor.SQLITE)) {
      var operator = controller.operator();

      Reply set =
          operator.send("PUT", "/rule-sets/et/content", Files.readAllBytes(ET_OPEN)).expect(201);

      int rejected = set.json().get("rejected").asInt();
      assertThat(set.json().get("loaded").asInt() + rejected).isEqualTo(36_991);
      assertThat(operator.get("/rule-sets/et/rules?status=rejected&limit=1000").json().get("items"))
          .hasSize(rejected);
      assertThat(RuleFixture.each(operator.get("/rule-sets/et/categories"), "name"))
          .contains("web_server", "exploit");
    }
  }
}

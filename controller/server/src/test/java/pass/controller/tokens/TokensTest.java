package pass.controller.tokens;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

@ParameterizedClass
@EnumSource(Vendor.class)
class TokensTest {
  private final TestController controller;

  TokensTest(Vendor vendor) {
    controller = TestController.shared(vendor);
  }

  @Test
  void theFirstStartLeavesAnOperatorTokenThatOnlyItsOwnerCanRead() throws IOException {
    Path file = controller.flags().data.resolve("operator.token");

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(controller.api(Files.readString(file).strip()).get("/me").at("/role"))
        .isEqualTo("operator");
  }

  @Test
  void aLostOperatorTokenIsReplacedWhileTheControllerRuns() {
    assertThat(controller.api(Recovery.newOperatorToken(controller.flags())).get("/me").at("/role"))
        .isEqualTo("operator");
  }

  @Test
  void aSecretIsShownOnceIsNotStoredAndEndsWithItsToken() {
    TestTenant acme = controller.newTenant();
    Reply made = acme.admin().post(acme.path("/tokens"), "{name: ci, role: viewer}").expect(201);
    String secret = made.at("/token");

    assertThat(controller.api(secret).get("/me").at("/tenant")).isEqualTo(acme.name());
    assertThat(
            controller
                .bean(JdbcClient.class)
                .sql("SELECT * FROM tokens")
                .query()
                .listOfRows()
                .toString())
        .doesNotContain(secret);
    acme.admin().delete(acme.path("/tokens/" + made.at("/id"))).expect(204);
    controller.api(secret).get("/me").expect(401);
  }

  @Test
  void aTokenExpires() {
    String secret =
        controller
            .bean(Tokens.class)
            .issue(Caller.SYSTEM, Space.OPERATOR, "old", Role.VIEWER, Instant.now())
            .token();

    assertThat(controller.api(secret).get("/me").expect(401).at("/detail")).contains("expired");
    Reply later =
        controller
            .operator()
            .post("/tokens", "{name: a, role: viewer, expires: 2999-01-01T00:00:00Z}")
            .expect(201);
    controller.api(later.at("/token")).get("/tenants").expect(200);
  }

  @Test
  void anAdminCannotMakeAStrongerToken() {
    TestTenant acme = controller.newTenant();

    acme.admin().post(acme.path("/tokens"), "{name: a, role: operator}").expect(422);
    acme.admin().post(acme.path("/tokens"), "{name: a, role: root}").expect(422);
    controller.operator().post("/tokens", "{name: a, role: admin}").expect(422);
    controller.operator().post("/tokens?dryRun", "{name: a, role: viewer}").expect(400);
  }
}

package pass.controller.tokens;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

class TokensTest {
  @ParameterizedTest
  @EnumSource
  void theFirstStartLeavesAnOperatorTokenThatOnlyItsOwnerCanRead(Vendor vendor) throws IOException {
    TestController controller = TestController.shared(vendor);
    Path file = controller.flags().data.resolve("operator.token");

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file))).isEqualTo("rw-------");
    controller.api(Files.readString(file).strip()).get("/operator/audit").expect(200);
    controller.api(null).get("/operator/audit").expect(401);
  }
}

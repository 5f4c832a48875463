package pass.ctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginTest extends Rig {
  @Test
  void aTokenIsStoredPrivatelyAndUsedLater() throws IOException {
    asTenant();
    environment.remove("PASS_TOKEN");
    assertThat(run("login", "secret\n").out()).contains("as admin of acme");
    assertThat(Files.getPosixFilePermissions(folder.resolve(".config/passctl/login.json")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));

    environment.remove("PASS_SERVER");
    assertThat(run("get me").status()).isZero();
    assertThat(seen.get(1).headers().getFirst("Authorization")).isEqualTo("Bearer secret");
    assertThat(run("logout").status()).isZero();
    assertThat(run("get me").err()).contains("run passctl login");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aTokenIsTheSameHoweverItsFileWasSaved(String charset) throws IOException {
    asTenant();
    environment.remove("PASS_TOKEN");
    assertThat(run("login", "\uFEFFsecret\r\n".getBytes(charset)).status()).isZero();
    assertThat(seen.get(0).headers().getFirst("Authorization")).isEqualTo("Bearer secret");
  }

  @Test
  void aRefusedTokenIsNotStored() {
    on("GET /me", 401, "{'detail': 'unknown token'}");
    assertThat(run("login")).isEqualTo(new Run(5, "", "error: unknown token\n"));
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aStoredTokenGoesToNoOtherServer() {
    asTenant();
    run("login");
    environment.remove("PASS_TOKEN");
    assertThat(run("get me --server " + url() + "/other").status()).isEqualTo(5);
    assertThat(seen).hasSize(1);
  }

  @Test
  void aRedirectIsNotFollowed() {
    on("GET /me", 307, "{}");
    assertThat(run("get me").status()).isEqualTo(8);
    assertThat(seen).hasSize(1);
  }

  @Test
  void aFileWithoutCertificatesIsNoAuthority() {
    assertThat(run("get me --ca -", "nonsense").err()).contains("--ca");
    assertThat(seen).isEmpty();
  }
}

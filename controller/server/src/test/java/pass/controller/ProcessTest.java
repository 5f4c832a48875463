package pass.controller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import pass.controller.support.Api;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;

/** The controller as a process of its own. */
class ProcessTest {
  private final Path directory = Scratch.directory();
  private final Path data = directory.resolve("data");
  private final Path temporary = Scratch.directory();
  private final List<Process> started = new ArrayList<>();

  @AfterEach
  void stop() {
    started.forEach(Process::destroyForcibly);
  }

  @Test
  void aKillLeavesWhatWasAcceptedAndNoLitterAndTlsIsServed() throws Exception {
    Process first = start();
    String url = ready(first);
    String token = Files.readString(data.resolve("operator.token")).strip();
    new Api(url, token, Map.of()).put("/operator/policies/kept", "chain: []").expect(201);
    first.destroyForcibly().waitFor();

    String command =
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
    assertThat(
            new ProcessBuilder(command.split(" ")).directory(directory.toFile()).start().waitFor())
        .isZero();
    Api secure =
        new Api(
            ready(
                start(
                    "--tls-cert=" + directory.resolve("cert.pem"),
                    "--tls-key=" + directory.resolve("key.pem"))),
            token,
            Map.of());

    assertThat(secure.url()).startsWith("https://127.0.0.1:");
    HttpResponse<String> reply =
        trusting(directory.resolve("cert.pem"))
            .send(
                secure.request("/operator/policies/kept").build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(reply.statusCode()).isEqualTo(200);
    assertThat(temporary).isEmptyDirectory();
    assertThat(data.resolve("tmp").toFile().list())
        .containsExactlyInAnyOrder("tomcat", "documents", String.valueOf(started.get(1).pid()));
  }

  @Test
  void aBadCommandLineGetsOneLine() throws Exception {
    for (String flag : List.of("--lisen", "--tls-key=key.pem", "--new-operator-token")) {
      Process process = start(flag);

      assertThat(process.errorReader(UTF_8).lines())
          .singleElement()
          .asString()
          .startsWith("error: ");
      assertThat(process.waitFor()).isNotZero();
    }
  }

  private Process start(String... flags) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(ProcessHandle.current().info().command().orElseThrow());
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-Djava.io.tmpdir=" + temporary,
            "-cp",
            System.getProperty("java.class.path"),
            PassController.class.getName()));
    TestController.usualArguments()
        .forEach(usual -> command.add(usual.startsWith("--data=") ? "--data=" + data : usual));
    command.addAll(List.of(flags));
    Process process = new ProcessBuilder(command).start();
    started.add(process);
    return process;
  }

  private static String ready(Process process) {
    List<String> said = new ArrayList<>();
    return process
        .errorReader(UTF_8)
        .lines()
        .peek(said::add)
        .filter(line -> line.startsWith("ready: "))
        .findFirst()
        .orElseThrow(() -> new AssertionError(said))
        .substring("ready: ".length());
  }

  private static HttpClient trusting(Path certificate) throws Exception {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null);
    try (InputStream in = Files.newInputStream(certificate)) {
      store.setCertificateEntry(
          "test", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return HttpClient.newBuilder().sslContext(context).build();
  }
}

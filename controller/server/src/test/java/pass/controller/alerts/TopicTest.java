package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicTest {
  @TempDir Path folder;

  /** If it were passed over, alerts would travel in the clear. The bad value shows it is read. */
  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void theFirstPropertyCountsAfterAByteOrderMark(String charset) {
    assertThatThrownBy(() -> open("\uFEFFsecurity.protocol=TLS\r\n".getBytes(charset)))
        .hasMessageContaining("Invalid value TLS for configuration security.protocol");
  }

  @Test
  void anotherEncodingIsNamed() {
    assertThatThrownBy(() -> open("ssl.key.password=clé\n".getBytes(ISO_8859_1)))
        .hasMessageEndingWith("is neither UTF-8 nor UTF-16");
  }

  private Topic open(byte[] properties) throws IOException {
    return new Topic("127.0.0.1:1", "alerts", Files.write(folder.resolve("kafka"), properties));
  }
}

package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;

class DatasetEditTest {
  @Test
  void theFirstValueIsRemovedHoweverTheFileWasSaved() {
    var edit = new DatasetEdit(List.of("10.0.0.3"), List.of("10.0.0.1"));
    for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
      for (String first : List.of("\uFEFF10.0.0.1", "\"10.0.0.1\",\"5\"", "10.0.0.1;5")) {
        byte[] before = (first + "\r\n10.0.0.2\r\n").getBytes(charset);
        assertThat(new String(edit.applyTo(Dataset.Type.ip, before), UTF_8))
            .isEqualTo("10.0.0.2\n10.0.0.3\n");
      }
    }
  }

  @Test
  void bytesThatAreNotUtf8OutlastAnEdit() {
    byte[] before = "café\n".getBytes(ISO_8859_1);
    assertThat(new DatasetEdit(List.of("thé"), null).applyTo(Dataset.Type.text, before))
        .startsWith(before)
        .endsWith("thé\n".getBytes(UTF_8));
  }
}

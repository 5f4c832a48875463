package pass.controller.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BodiesTest {
  private static final String DOCUMENT =
      """
      x-web: &web {protocol: tcp, ports: [80, 010, 1.10, 22:22, no, "7", ~]}
      match: {protocol: udp, <<: *web}
      """;

  @Test
  void aliasesAreWrittenOutAndOddScalarsStayAsTyped() {
    assertThat(parse(DOCUMENT).get("match").toString())
        .isEqualTo(
            "{\"protocol\":\"udp\",\"ports\":[80,\"010\",\"1.10\",\"22:22\",\"no\",\"7\",null]}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aBodyMeansTheSameHoweverItWasSaved(String charset) throws IOException {
    JsonNode clean = parse("name: wéb\n" + DOCUMENT);
    for (String mark : List.of("", "\uFEFF")) {
      String yaml = mark + "name: wéb\r\n" + DOCUMENT.replace("\n", "\r\n").strip();
      assertThat(Bodies.parse(yaml.getBytes(charset), false)).isEqualTo(clean);
      assertThat(Bodies.parse((mark + clean).getBytes(charset), true)).isEqualTo(clean);
    }
  }

  @Test
  void aliasesCannotMultiplyOrLoop() {
    StringBuilder text = new StringBuilder("a0: &a0 [x, x]\n");
    for (int i = 1; i < 12; i++) {
      text.append("a%d: &a%d [%s]\n".formatted(i, i, "*a%d,".formatted(i - 1).repeat(9)));
    }

    assertThatThrownBy(() -> parse(text.toString())).hasMessageContaining("too large");
    assertThatThrownBy(() -> parse("&a [*a]")).hasMessageContaining("nested");
    assertThatThrownBy(() -> parse("[".repeat(10_000))).isInstanceOf(Problem.class);
    assertThatThrownBy(() -> parse("a: 1\n---\nb: 2")).hasMessageContaining("line 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"!m%b", "!m%20 x", "\"\\UFFFFFFFF\"", "\"\\U00110000\""})
  void aBadTagOrEscapeIsRefusedWithItsLine(String value) {
    assertThatThrownBy(() -> parse("a: 1\nb: " + value))
        .isInstanceOf(Problem.class)
        .hasMessageStartingWith("line 2");
  }

  @Test
  void aDamagedBodyIsReadOrRefusedWithAProblem() {
    Random random = new Random(1);
    byte[] marks = "{}[]&*!|>'\"\\:,-?#%@\n\t u0".getBytes(UTF_8);
    int read = 0;
    for (int round = 0; round < 5000; round++) {
      boolean isJson = random.nextBoolean();
      byte[] bytes = (isJson ? parse(DOCUMENT).toString() : DOCUMENT).getBytes(UTF_8);
      for (int i = random.nextInt(4); i >= 0; i--) {
        bytes[random.nextInt(bytes.length)] =
            random.nextInt(8) == 0 ? (byte) random.nextInt() : marks[random.nextInt(marks.length)];
      }
      try {
        JsonNode tree = Bodies.parse(bytes, isJson);
        assertThat(Json.parse(tree.toString())).isEqualTo(tree);
        read++;
      } catch (Problem problem) {
        assertThat(problem.status().is4xxClientError()).isTrue();
      }
    }
    assertThat(read).isBetween(100, 4900);
  }

  private static JsonNode parse(String yaml) {
    return Bodies.parse(yaml.getBytes(UTF_8), false);
  }
}

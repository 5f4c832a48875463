package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

class DigestVectorsTest {
  @Test
  void digestsAreThoseThatAgentsCompute() {
    JsonNode vectors = Json.MAPPER.readTree(Path.of("../../protocol/vectors/southbound.json"));
    assertThat(vectors.get("digests")).isNotEmpty();
    for (JsonNode vector : vectors.get("digests")) {
      List<RuleFile> files = vector.get("files").valueStream().map(this::file).toList();
      assertThat(Content.of(files).digest()).isEqualTo(vector.get("digest").asString());
    }
  }

  private RuleFile file(JsonNode file) {
    return new RuleFile(file.get("name").asString(), file.get("text").asString().getBytes(UTF_8));
  }
}

package pass.controller.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class VectorsTest {
  private static final JsonNode VECTORS =
      JsonMapper.shared().readTree(Path.of("../../protocol/vectors/southbound.json"));

  @TestFactory
  Stream<DynamicTest> goodFramesAreReadAndWritten() {
    return each(
        "frames",
        vector -> {
          var message = Message.of(vector.get("protocol").asInt(), vector.get("message").asInt());
          GroupHeader group = vector.has("group") ? header(vector.get("group")) : null;
          var frame = new Frame(message, group, vector.get("body").asString());
          assertThat(Wire.read(bytes(vector))).containsExactly(frame);
          if (!vector.get("compressed").asBoolean() && message != Message.UNKNOWN) {
            assertThat(Wire.write(frame)).isEqualTo(bytes(vector));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> badFramesAreRefusedForTheirReason() {
    return each(
        "bad_frames",
        vector ->
            assertThatThrownBy(() -> Wire.read(bytes(vector)))
                .isInstanceOf(Fault.class)
                .hasMessageStartingWith(vector.get("reason").asString() + ": "));
  }

  @TestFactory
  Stream<DynamicTest> groupsTakeEffectWhenWhole() {
    return each(
        "groups",
        vector -> {
          var groups = new Groups(Limits.GROUP_BYTES);
          List<Frame> parts = Wire.read(bytes(vector));
          int good = parts.size() - (vector.get("refused").asBoolean() ? 1 : 0);
          List<Long> whole = new ArrayList<>();
          for (Frame part : parts.subList(0, good)) {
            groups.add(part).ifPresent(group -> whole.add(part.group().id()));
          }
          for (Frame part : parts.subList(good, parts.size())) {
            assertThatThrownBy(() -> groups.add(part)).isInstanceOf(Fault.class);
          }
          assertThat(whole)
              .isEqualTo(vector.get("whole").valueStream().map(JsonNode::asLong).toList());
        });
  }

  private static Stream<DynamicTest> each(String kind, Consumer<JsonNode> check) {
    assertThat(VECTORS.get(kind)).isNotEmpty();
    return VECTORS
        .get(kind)
        .valueStream()
        .map(vector -> dynamicTest(vector.get("name").asString(), () -> check.accept(vector)));
  }

  private static byte[] bytes(JsonNode vector) {
    return HexFormat.of().parseHex(vector.get("hex").asString());
  }

  private static GroupHeader header(JsonNode group) {
    return new GroupHeader(
        group.get("device").asLong(),
        ObjectType.of(group.get("type").asInt()),
        Operation.of(group.get("operation").asInt()),
        group.get("id").asLong(),
        group.get("total").asInt(),
        group.get("current").asInt());
  }
}

package pass.controller.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodecTest {
  private final Random random = new Random(1);

  @Test
  void framesSurviveAnySplitOfTheStream() {
    for (int round = 0; round < 200; round++) {
      List<Frame> frames = Stream.generate(this::anyFrame).limit(8).toList();
      var stream = new ByteArrayOutputStream();
      frames.forEach(frame -> stream.writeBytes(Wire.write(frame)));
      assertThat(Wire.read(split(stream.toByteArray(), 1 << random.nextInt(10)))).isEqualTo(frames);
    }
  }

  @Test
  void damageGivesAFaultAndNoOtherException() {
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
      byte[] bytes = Wire.write(anyFrame());
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        Wire.read(bytes);
      } catch (Fault fault) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(1000);
  }

  @Test
  void eachSizeLimitIsExact() {
    assertThat(Wire.read(Wire.ping(0, padded(Limits.FRAME_BYTES)))).hasSize(1);
    assertRefused(Wire.welcomed(), Wire.ping(0, padded(Limits.FRAME_BYTES + 1)), "length");
    assertThat(Wire.read(Wire.ping(1, Zlib.deflate(padded(Limits.INFLATED_BYTES))))).hasSize(1);
    byte[] bomb = Zlib.deflate(padded(Limits.INFLATED_BYTES + 1));
    assertRefused(Wire.welcomed(), Wire.ping(1, bomb), "zlib");
  }

  @Test
  void aStrangerGetsLittleRoom() {
    int limit = Limits.FRAME_BYTES_BEFORE_WELCOME;
    assertThat(Wire.read(new FrameDecoder(), Wire.ping(0, padded(limit)))).hasSize(1);
    assertRefused(new FrameDecoder(), Wire.ping(0, padded(limit + 1)), "length");
    byte[] bomb = Wire.ping(1, Zlib.deflate(padded(limit + 1)));
    assertRefused(new FrameDecoder(), bomb, "zlib");
    assertThat(Wire.read(new FrameDecoder().authenticated(), bomb)).hasSize(1);
  }

  @Test
  void aGroupHasALimitInBytes() {
    var groups = new Groups(5);
    assertThat(groups.add(part(3, 1, "{}"))).isEmpty();
    assertThat(groups.add(part(3, 2, "{}"))).isEmpty();
    assertThatThrownBy(() -> groups.add(part(3, 3, "{}"))).hasMessageContaining("more than 5");
  }

  @Test
  void aClosedGateStopsReadingAndLosesNothing() {
    var open = new AtomicBoolean();
    var decoder = new FrameDecoder().welcomed(bytes -> open.get());
    var channel = new EmbeddedChannel(decoder);
    channel.writeInbound(Unpooled.wrappedBuffer(Wire.write(alerts(1)), Wire.ping(0, padded(2))));
    assertThat(channel.inboundMessages()).isEmpty();
    assertThat(channel.config().isAutoRead()).isFalse();
    open.set(true);
    decoder.resume(channel);
    assertThat(channel.inboundMessages()).hasSize(2);
    assertThat(channel.config().isAutoRead()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"alerts":[{"number":2,"event":{}},{"number":2,"event":{}}]} | must rise
          {"alerts":[{"number":1,"tenant":"acme"}]}                    | `alerts.0.tenant`
          {"alerts":[{"number":1e30,"event":{}}]}                      | `alerts.0.number`
          {"alerts":[null]}                                            | `alerts
          """)
  void aBadBodyNamesItsFault(String body, String words) {
    assertThatThrownBy(() -> new Frame(Message.ALERTS, null, body).as(Bodies.Alerts.class))
        .isInstanceOf(Fault.class)
        .hasMessageContaining(words);
  }

  @Test
  void aFrameHoldsAThousandAlerts() {
    assertThat(alerts(1000).as(Bodies.Alerts.class).alerts()).hasSize(1000);
    assertThatThrownBy(() -> alerts(1001).as(Bodies.Alerts.class)).hasMessageContaining("too many");
  }

  @Test
  void unknownMembersAreIgnoredAndAbsentOnesEmpty() {
    var frame = new Frame(Message.DELTAS, null, "{\"number\":1,\"later\":[{}]}");
    assertThat(frame.as(Bodies.Deltas.class))
        .isEqualTo(new Bodies.Deltas(1, 0, List.of(), Map.of()));
  }

  private static Frame alerts(int count) {
    return new Frame(
        Message.ALERTS,
        null,
        IntStream.rangeClosed(1, count)
            .mapToObj(number -> "{\"number\":" + number + ",\"event\":{}}")
            .collect(Collectors.joining(",", "{\"alerts\":[", "]}")));
  }

  private static void assertRefused(FrameDecoder decoder, byte[] bytes, String reason) {
    assertThatThrownBy(() -> Wire.read(decoder, bytes))
        .isInstanceOf(Fault.class)
        .hasMessageStartingWith(reason);
  }

  private static byte[] padded(int size) {
    return ("{" + " ".repeat(size - 2) + "}").getBytes(UTF_8);
  }

  private static Frame part(int total, int current, String body) {
    var header = new GroupHeader(7, ObjectType.POLICY, Operation.PUT, 42, total, current);
    return new Frame(Message.POLICY_PART, header, body);
  }

  private Frame anyFrame() {
    String body = "{\"text\":\"" + "é→x".repeat(random.nextInt(120)) + "\"}";
    int total = 1 + random.nextInt(Limits.GROUP_PARTS);
    return random.nextBoolean()
        ? part(total, 1 + random.nextInt(total), body)
        : new Frame(Message.APPLIED, null, body);
  }

  private byte[][] split(byte[] stream, int longest) {
    List<byte[]> pieces = new ArrayList<>();
    int start = 0;
    while (start < stream.length) {
      int end = Math.min(stream.length, start + 1 + random.nextInt(longest));
      pieces.add(Arrays.copyOfRange(stream, start, end));
      start = end;
    }
    return pieces.toArray(byte[][]::new);
  }
}

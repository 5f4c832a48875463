package pass.controller.alerts;

import java.util.OptionalLong;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * An alert as the table holds it. Any alert makes a row that both databases take, since one that
 * they refused would be sent again for ever. A member that makes no sense leaves its column null.
 */
@SuppressWarnings("ArrayRecordComponent")
record Row(
    long number,
    long tenant,
    long time,
    String device,
    String type,
    Long sid,
    Long severity,
    String action,
    byte[] source,
    Long sourcePort,
    byte[] destination,
    Long destinationPort,
    String policy,
    String signature,
    String event) {
  static final int MOST_EVENT = 256 << 10;

  private static final int MOST_COLUMN = 1024;
  private static final long MOST_CLOCK_LEAD = 24L * 3600 * 1_000_000;

  /** {@code odd} hears of each way in which the alert is not as it should be. */
  static Row of(String device, Alert alert, long now, Consumer<String> odd) {
    ObjectNode event;
    if (alert.event() instanceof ObjectNode object) {
      event = object;
    } else {
      odd.accept("not_an_object");
      event = JsonNodeFactory.instance.objectNode().set("record", alert.event());
    }
    event.remove("id");
    event.put("host", device);
    // One from the far future would top every search until then.
    OptionalLong time = Times.parse(text(event.path("timestamp")));
    boolean isTimely = time.isPresent() && time.getAsLong() < now + MOST_CLOCK_LEAD;
    if (!isTimely) {
      odd.accept("timestamp");
    }
    String json = event.toString();
    if (json.length() > MOST_EVENT) {
      odd.accept("too_large");
      json = Abridged.of(event, json.length()).toString();
    }
    String whole = wellFormed(json);
    if (!whole.equals(json)) {
      odd.accept("unicode");
    }
    JsonNode about = event.path("alert");
    return new Row(
        alert.number(),
        alert.tenant(),
        isTimely ? time.getAsLong() : now,
        device,
        text(event.path("event_type")),
        number(about.path("signature_id")),
        number(about.path("severity")),
        action(event),
        Addresses.key(text(event.path("src_ip"))),
        number(event.path("src_port")),
        Addresses.key(text(event.path("dest_ip"))),
        number(event.path("dest_port")),
        text(event.path("pass").path("policy")),
        text(about.path("signature")),
        whole);
  }

  /** Text that a column can hold or be compared with. */
  static String storable(String text) {
    return wellFormed(text).replace('\0', '\uFFFD');
  }

  private static String action(JsonNode event) {
    if (event.has("drop") && !event.has("alert")) {
      return event.path("pass").has("would_block") ? "allowed" : "blocked";
    }
    return text(event.path("alert").path("action"));
  }

  private static String text(JsonNode node) {
    if (!node.isString()) {
      return null;
    }
    String text = node.stringValue();
    return storable(text.substring(0, Math.min(text.length(), MOST_COLUMN)));
  }

  private static Long number(JsonNode node) {
    return node.isIntegralNumber() && node.canConvertToLong() ? node.longValue() : null;
  }

  private static String wellFormed(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        var whole = new StringBuilder(text.length());
        text.codePoints()
            .map(c -> Character.getType(c) == Character.SURROGATE ? 0xfffd : c)
            .forEach(whole::appendCodePoint);
        return whole.toString();
      }
    }
    return text;
  }
}

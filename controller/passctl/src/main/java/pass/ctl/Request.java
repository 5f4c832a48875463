package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A request under /api/v1, built step by step. */
final class Request {
  final String method;
  final Map<String, String> headers = new LinkedHashMap<>();
  String target;
  byte[] body;
  Path file;

  Request(String method, String target) {
    this.method = method;
    this.target = target;
  }

  /** A slash and a name, which can lead nowhere else. */
  static String segment(Object name) {
    if (name.toString().matches("\\.{0,2}")) {
      throw Failure.usage("\"%s\" is not a name".formatted(name));
    }
    return "/" + encoded(name);
  }

  /** A null value is left out, here and in a header. */
  Request query(String name, Object value) {
    if (value != null) {
      target += (target.contains("?") ? "&" : "?") + name + "=" + encoded(value);
    }
    return this;
  }

  Request header(String name, String value) {
    if (value != null) {
      headers.put(name, value);
    }
    return this;
  }

  Request body(String type, byte[] bytes) {
    body = bytes;
    return header("Content-Type", type);
  }

  /** For a body that is too large to hold. */
  Request upload(Path source) {
    file = source;
    return header("Content-Type", "application/octet-stream");
  }

  Request json(JsonNode value) {
    return body("application/json", Json.MAPPER.writeValueAsBytes(value));
  }

  /** Makes it fail unless the object is still as it was seen, or still absent. */
  Request over(Optional<Api.Reply> seen) {
    return seen.isEmpty() ? header("If-None-Match", "*") : header("If-Match", seen.get().etag());
  }

  private static String encoded(Object value) {
    return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
  }
}

package pass.controller.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpHeaders;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/** What the API answered. */
public record Reply(int status, HttpHeaders headers, String text) {
  public JsonNode json() {
    return Json.parse(text);
  }

  /** The text, number or truth at a JSON pointer. */
  public String at(String pointer) {
    return json().requiredAt(pointer).asString();
  }

  public long revision() {
    return json().required("revision").asLong();
  }

  public String etag() {
    return headers.firstValue("ETag").orElseThrow();
  }

  public Reply expect(int wanted) {
    assertThat(status).as(text).isEqualTo(wanted);
    return this;
  }
}

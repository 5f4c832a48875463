package pass.controller.protocol;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Bodies to records and back. A list or map that is left out is empty, and a number zero. */
final class BodyJson {
  private static final JsonSetter.Value NO_NULLS =
      JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY, Nulls.FAIL);

  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(Limits.DEPTH).build())
                  .build())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .withConfigOverride(List.class, lists -> lists.setNullHandling(NO_NULLS))
          .withConfigOverride(Map.class, maps -> maps.setNullHandling(NO_NULLS))
          .changeDefaultPropertyInclusion(
              inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
          .build();

  private BodyJson() {}

  /** Builds no tree, so that what a reader ignores costs it no memory. */
  static String checked(ByteBuffer bytes) {
    try {
      String text = StandardCharsets.UTF_8.newDecoder().decode(bytes).toString();
      try (JsonParser parser = MAPPER.createParser(text)) {
        if (parser.nextToken() != JsonToken.START_OBJECT
            || parser.skipChildren().nextToken() != null) {
          throw Fault.malformed("json", "the body is not one object");
        }
      }
      return text;
    } catch (CharacterCodingException e) {
      throw Fault.malformed("json", "the body is not UTF-8");
    } catch (JacksonException e) {
      throw Fault.malformed("json", e.getOriginalMessage());
    }
  }

  static <T> T read(Message message, String body, Class<T> type) {
    try {
      return MAPPER.readValue(body, type);
    } catch (JacksonException e) {
      if (e.getCause() instanceof Fault fault) {
        throw fault;
      }
      String member =
          e.getPath().stream()
              .map(step -> step.getIndex() < 0 ? step.getPropertyName() : "" + step.getIndex())
              .collect(Collectors.joining("."));
      throw Fault.malformed(message, "`" + member + "` has the wrong type or is out of range");
    }
  }

  static byte[] write(Object body) {
    return MAPPER.writeValueAsBytes(body);
  }
}

package pass.controller.web;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.TreeSet;
import org.springframework.http.HttpStatus;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.node.ArrayNode;

/** Reads the bodies of requests, within limits. */
public final class Bodies {
  static final int MOST_BYTES = 2 << 20;

  private Bodies() {}

  /** For uploads. A document is better taken as a {@code RequestBody}. */
  public static byte[] read(HttpServletRequest request, int mostBytes) throws IOException {
    return read(request.getInputStream(), request.getContentLengthLong(), mostBytes);
  }

  /** From JSON or YAML. */
  public static <T> T document(byte[] bytes, boolean isJson, Class<T> type) {
    return bind(parse(bytes, isJson), type);
  }

  static byte[] read(InputStream in, long declared, int mostBytes) throws IOException {
    byte[] bytes = declared > mostBytes ? null : in.readNBytes(mostBytes + 1);
    if (bytes == null || bytes.length > mostBytes) {
      throw new Problem(
          HttpStatus.CONTENT_TOO_LARGE,
          "this body is over the limit of %d KiB".formatted(mostBytes >> 10));
    }
    return bytes;
  }

  /** JSON if the media type says so, else YAML, which also reads JSON. */
  static JsonNode parse(byte[] bytes, boolean isJson) {
    String text;
    try {
      text = SavedText.of(bytes);
    } catch (CharacterCodingException e) {
      throw Problem.badRequest("the body is not UTF-8 or UTF-16");
    }
    JsonNode tree = isJson ? parseJson(text) : YamlReader.parse(text);
    checkText(tree, "", 0);
    return tree;
  }

  public static <T> T bind(JsonNode tree, Class<T> type) {
    if (tree.isNull() || tree.isMissingNode()) {
      throw Problem.badRequest("this request needs a body");
    }
    try {
      return Json.MAPPER.treeToValue(tree, type);
    } catch (JacksonException e) {
      if (e.getCause() instanceof Problem problem) {
        throw problem;
      }
      String pointer = "";
      for (JacksonException.Reference step : e.getPath()) {
        String name = step.getPropertyName();
        pointer = Json.pointer(pointer, name == null ? String.valueOf(step.getIndex()) : name);
      }
      throw Problem.invalid(pointer, explain(e));
    }
  }

  private static String explain(JacksonException e) {
    if (e instanceof UnrecognizedPropertyException unknown) {
      return "unknown member \"%s\" (expected one of %s)"
          .formatted(unknown.getPropertyName(), new TreeSet<>(unknown.getKnownPropertyIds()));
    }
    Class<?> type = e instanceof MismatchedInputException wrong ? wrong.getTargetType() : null;
    return type == null ? "this value is out of range" : "expected " + describe(type);
  }

  private static String describe(Class<?> type) {
    if (type.isEnum()) {
      return "one of " + Json.text(type.getEnumConstants());
    } else if (type == String.class) {
      return "a text";
    } else if (type == Boolean.class || type == boolean.class) {
      return "true or false";
    } else if (type.isPrimitive() || Number.class.isAssignableFrom(type)) {
      return "a whole number";
    } else if (type == Instant.class) {
      return "a time such as 2030-01-31T12:00:00Z";
    }
    return Collection.class.isAssignableFrom(type) || type == ArrayNode.class
        ? "a list"
        : "an object";
  }

  private static JsonNode parseJson(String text) {
    try {
      return Json.parse(text);
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation();
      String what = e.getOriginalMessage().replaceAll(",? (from `|\\(start marker|\\(bound).*", "");
      throw Problem.badRequest(
          at == null || at.getLineNr() < 1
              ? what
              : "line %d, column %d: %s".formatted(at.getLineNr(), at.getColumnNr(), what));
    }
  }

  private static void checkText(JsonNode node, String pointer, int depth) {
    if (depth > Json.MOST_DEPTH) {
      throw Problem.invalid(pointer, "this is nested over %d deep".formatted(Json.MOST_DEPTH));
    }
    if (node.isString()) {
      checkText(node.asString(), pointer);
    } else if (node.isArray()) {
      for (int i = 0; i < node.size(); i++) {
        checkText(node.get(i), pointer + "/" + i, depth + 1);
      }
    }
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      checkText(member.getKey(), pointer);
      // The agent would check it as YAML's merge key, and so see members that the controller
      // cannot.
      if (member.getKey().equals("<<")) {
        throw Problem.invalid(Json.pointer(pointer, "<<"), "this key merges only in a YAML body");
      }
      if (member.getKey().length() > 256) {
        throw Problem.invalid(pointer, "a key has at most 256 characters");
      }
      checkText(member.getValue(), Json.pointer(pointer, member.getKey()), depth + 1);
    }
  }

  // Neither PostgreSQL nor a device could store these.
  private static void checkText(String text, String pointer) {
    if (text.codePoints().anyMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE)) {
      throw Problem.invalid(pointer, "this text has a zero byte or half a character");
    }
  }
}

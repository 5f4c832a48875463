package pass.controller.web;

import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** ?dryRun, ?wait and the preconditions of a write. A route gets them by naming this type. */
public record WriteOptions(
    boolean dryRun,
    @Nullable Duration waitFor,
    @Nullable String ifMatch,
    @Nullable String ifNoneMatch) {
  public static final WriteOptions NONE = new WriteOptions(false, null, null, null);
  public static final int MOST_WAIT = 300;

  static final Set<String> PARAMETERS = Set.of("dryRun", "wait");
  private static final int USUAL_WAIT = 30;

  /** Refuses a stale write. {@code current} is what a GET would show, or null if nothing. */
  public void check(@Nullable Object current) {
    if (ifMatch != null && !matches(ifMatch, current)) {
      throw new Problem(
          HttpStatus.PRECONDITION_FAILED,
          "If-Match is stale: the object has changed since it was read, so nothing was written");
    }
    if (ifNoneMatch != null && matches(ifNoneMatch, current)) {
      throw new Problem(HttpStatus.PRECONDITION_FAILED, "If-None-Match: the object exists");
    }
  }

  private static boolean matches(String header, @Nullable Object current) {
    if (current == null) {
      return false;
    }
    String etag = Etags.of(current);
    return Arrays.stream(header.split(","))
        .map(String::strip)
        .anyMatch(tag -> tag.equals("*") || tag.equals(etag));
  }

  static WriteOptions of(HttpServletRequest request) {
    return new WriteOptions(
        dryRun(request.getParameter("dryRun")),
        waitFor(request.getParameter("wait")),
        request.getHeader("If-Match"),
        request.getHeader("If-None-Match"));
  }

  private static boolean dryRun(@Nullable String text) {
    return switch (text == null ? "false" : text) {
      case "", "true" -> true;
      case "false" -> false;
      default -> throw Problem.badRequest("dryRun is true or false");
    };
  }

  private static @Nullable Duration waitFor(@Nullable String text) {
    if (text == null || text.equals("false")) {
      return null;
    } else if (text.isEmpty() || text.equals("true")) {
      return Duration.ofSeconds(USUAL_WAIT);
    } else if (text.matches("[0-9]{1,3}") && Integer.parseInt(text) <= MOST_WAIT) {
      return Duration.ofSeconds(Integer.parseInt(text));
    }
    throw Problem.badRequest("wait is a number of seconds, at most " + MOST_WAIT);
  }
}

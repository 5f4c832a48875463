package pass.controller.web;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import tools.jackson.databind.node.ObjectNode;

/** Thrown to refuse a request. The reply follows RFC 9457. */
public final class Problem extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final HttpStatus status;
  private final transient Map<String, Object> members = new LinkedHashMap<>();

  public Problem(HttpStatus status, String detail) {
    super(detail, null, false, false);
    this.status = status;
  }

  public static Problem badRequest(String detail) {
    return new Problem(HttpStatus.BAD_REQUEST, detail);
  }

  public static Problem forbidden(String detail) {
    return new Problem(HttpStatus.FORBIDDEN, detail);
  }

  public static Problem notFound(String kind, Object name) {
    return new Problem(HttpStatus.NOT_FOUND, "there is no %s \"%s\"".formatted(kind, name));
  }

  public static Problem conflict(String detail) {
    return new Problem(HttpStatus.CONFLICT, detail);
  }

  public static Problem invalid(@Nullable String pointer, String detail) {
    return invalid(List.of(new Notice(pointer, detail)));
  }

  public static Problem invalid(List<Notice> errors) {
    String more = errors.size() > 1 ? " (and %d more)".formatted(errors.size() - 1) : "";
    return new Problem(HttpStatus.UNPROCESSABLE_CONTENT, errors.get(0) + more)
        .with("errors", errors);
  }

  /** Adds a member to the reply. */
  public Problem with(String name, Object value) {
    members.put(name, value);
    return this;
  }

  public HttpStatus status() {
    return status;
  }

  public void send(HttpServletResponse response) throws IOException {
    ObjectNode body = Json.object().put("type", "about:blank");
    body.put("title", status.getReasonPhrase()).put("status", status.value());
    body.put("detail", getMessage());
    members.forEach((name, value) -> body.set(name, Json.tree(value)));
    response.setStatus(status.value());
    response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
    switch (status) {
      case UNAUTHORIZED -> response.setHeader("WWW-Authenticate", "Bearer");
      case TOO_MANY_REQUESTS, SERVICE_UNAVAILABLE -> response.setHeader("Retry-After", "1");
      default -> {}
    }
    response.getOutputStream().write(Json.MAPPER.writeValueAsBytes(body));
  }
}

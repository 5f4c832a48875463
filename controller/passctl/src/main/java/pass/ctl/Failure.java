package pass.ctl;

import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** Ends a command. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  final Exit exit;

  /** As in the controller's problem replies: each has a detail, and may have a pointer. */
  private final transient List<JsonNode> errors;

  Failure(Exit exit, String detail) {
    this(exit, List.of(Json.object().put("detail", detail)));
  }

  private Failure(Exit exit, List<JsonNode> errors) {
    super(notice(errors.get(0)));
    this.exit = exit;
    this.errors = errors;
  }

  static Failure usage(String detail) {
    return new Failure(Exit.USAGE, detail);
  }

  static Failure of(Exception thrown) {
    return thrown instanceof Failure failure ? failure : usage(thrown.toString());
  }

  static Failure ofProblem(int status, JsonNode problem) {
    Exit exit = problem.path("accepted").asBoolean(false) ? Exit.NOT_LIVE : Exit.ofHttp(status);
    return problem.path("errors").isEmpty()
        ? new Failure(exit, problem.path("detail").asString("the server answered " + status))
        : new Failure(exit, List.copyOf(problem.path("errors").values()));
  }

  static String notice(JsonNode notice) {
    String pointer = notice.path("pointer").asString("");
    return (pointer.isEmpty() ? "" : pointer + ": ") + notice.path("detail").asString("");
  }

  Failure reworded(Function<JsonNode, String> wording) {
    return new Failure(
        exit,
        errors.stream().<JsonNode>map(e -> Json.object().put("detail", wording.apply(e))).toList());
  }

  int report(Terminal terminal) {
    errors.forEach(error -> terminal.note("error: " + notice(error)));
    return exit.status;
  }
}

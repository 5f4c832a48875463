package pass.controller.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;
import pass.controller.programs.Programs;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Asks the agent what a policy document comes to, and the engine whether it can bind the result.
 */
@Component
public final class Translator {
  /** The pointers are into the document. There are {@code tables} only if there are no errors. */
  public record Translation(List<Notice> errors, List<Notice> warnings, String tables) {}

  private static final Duration TIME_LIMIT = Duration.ofSeconds(10);

  // They cite a text that the user never sees.
  private static final Pattern LINES =
      Pattern.compile("(\"(?:\\\\.|[^\"\\\\])*\")| \\(line \\d+\\)| on line \\d+");

  private final Programs programs;

  Translator(Programs programs) {
    this.programs = programs;
  }

  public Translation translate(ObjectNode document) {
    LinedJson text = new LinedJson(document);
    Programs.Compiled result = programs.compile(text.bytes(), TIME_LIMIT);
    JsonNode report = Json.parse(result.report());
    return new Translation(
        notices(report.path("errors"), text),
        notices(report.path("warnings"), text),
        result.tables());
  }

  /** The JSON that {@code pass-agent trace} prints. The flow's members are a query's parameters. */
  public String trace(ObjectNode document, ObjectNode flow) {
    LinedJson question = new LinedJson(flow);
    String flowText = new String(question.bytes(), UTF_8);
    Programs.Result result = programs.trace(new LinedJson(document).bytes(), flowText, TIME_LIMIT);
    if (result.status() == 0) {
      return result.out();
    }
    JsonNode errors = result.status() == 1 ? Json.parse(result.err()).path("errors") : Json.array();
    if (!errors.at("/0/file").asString("").equals("--flow")) {
      throw new IllegalStateException("pass-agent trace failed: " + result.err());
    }
    Notice first = notices(errors, question).get(0);
    String name = first.pointer().isEmpty() ? "" : first.pointer().substring(1) + ": ";
    throw Problem.badRequest(name + first.detail());
  }

  /** Why the engine would refuse these tables, which must name no rule set. */
  Optional<String> objection(String tables) {
    List<String> arguments = List.of("-T", "-S", "/dev/null", "--tables", "/dev/stdin");
    Programs.Result result = programs.engine(arguments, tables.getBytes(UTF_8), TIME_LIMIT);
    if (result.status() == 0) {
      return Optional.empty();
    }
    String start = "error: /dev/stdin: ";
    return Optional.of(
        result
            .err()
            .lines()
            .filter(line -> line.startsWith(start))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("pass-engine failed: " + result.err()))
            .substring(start.length()));
  }

  private static List<Notice> notices(JsonNode list, LinedJson text) {
    return list.valueStream()
        .map(
            item ->
                new Notice(
                    text.pointerAt(item.path("line").asInt()),
                    LINES
                        .matcher(item.path("message").asString())
                        .replaceAll("$1")
                        .replace("the earlier in the file wins", "the first by name wins")))
        .toList();
  }
}

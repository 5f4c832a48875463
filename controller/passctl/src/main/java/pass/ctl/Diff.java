package pass.ctl;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

@Command(
    name = "diff",
    description = "Show what apply would change, or what a revision did. Exits with 1 if anything.")
final class Diff extends Action implements Callable<Integer> {
  static final class Subject {
    @Option(
        names = {"-f", "--file"},
        paramLabel = "FILE",
        description = "As for apply.")
    String file;

    @Option(names = "--revision", paramLabel = "N", description = "Against the one before it.")
    Long revision;
  }

  @ArgGroup(multiplicity = "1")
  private Subject subject;

  @Override
  public Integer call() {
    Map<String, List<Difference>> objects = new LinkedHashMap<>();
    if (subject.file != null) {
      Plan.of(session(), new Document(terminal(), subject.file))
          .forEach(step -> objects.put(step.title(), step.differences()));
    } else {
      JsonNode diff =
          api().get(session().space() + "/revisions/" + subject.revision + "/diff").json();
      objects.put(
          "revision " + subject.revision,
          diff.path("changes").valueStream().map(Difference::of).toList());
    }
    ArrayNode all = Json.MAPPER.createArrayNode();
    objects.forEach((title, each) -> each.forEach(one -> all.add(one.json().put("object", title))));
    session().print(all, () -> objects.forEach(this::print));
    return (all.isEmpty() ? Exit.DONE : Exit.DIFFERENT).status;
  }

  private void print(String title, List<Difference> differences) {
    terminal().say("=== " + title);
    differences.forEach(each -> each.print(terminal()));
  }
}

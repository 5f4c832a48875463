package pass.ctl;

import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "apply",
    description = "Make a tenant's config, or an operator's whole document, what the file says.")
final class Apply extends Action implements Callable<Integer> {
  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      required = true,
      description = "YAML or JSON; - is standard input.")
  private String file;

  @Mixin private Writing writing;

  private Document document;
  private Exit exit = Exit.DONE;

  @Override
  public Integer call() {
    document = new Document(terminal(), file);
    List<Step> steps = Plan.of(session(), document);
    if (steps.size() > 1 && !writing.isDryRun) {
      // Each step is a revision of its own, so look for errors before the first is taken.
      steps.stream().filter(Step::standsAlone).forEach(step -> send(step, Writing.dryRun()));
    }
    ArrayNode results = Json.MAPPER.createArrayNode();
    try {
      steps.forEach(step -> results.add(take(step)));
    } finally {
      session().print(results, () -> {});
    }
    if (steps.isEmpty()) {
      tell("nothing to change");
      if (writing.waits && !writing.isDryRun) {
        // An empty write waits for what is stored already.
        Request same = new Request("PUT", session().space() + "/config").json(Json.object());
        api().send(writing.appliedTo(same));
      }
    }
    return exit.status;
  }

  private ObjectNode take(Step step) {
    List<String> paths = step.differences().stream().map(Difference::path).toList();
    ObjectNode result = Json.of("object", step.title(), "changed", paths);
    if (writing.isDryRun && !step.standsAlone()) {
      terminal()
          .note(
              "warning: the %s is not checked: its tenant must change first"
                  .formatted(step.title()));
      return result;
    }
    JsonNode reply = send(step, writing);
    List<String> warnings =
        reply.path("warnings").valueStream().map(each -> located(step, each)).toList();
    warnings.forEach(warning -> terminal().note("warning: " + warning));
    tell(step.title() + ": " + String.join(", ", paths) + Writing.outcome(reply));
    return result.setAll(Json.of("revision", reply.get("revision"), "warnings", warnings));
  }

  private JsonNode send(Step step, Writing how) {
    try {
      return api().send(how.appliedTo(step.request())).json();
    } catch (Failure failure) {
      if (failure.exit == Exit.STALE) {
        throw new Failure(
            Exit.STALE,
            "the %s has changed since it was read, and was left alone; see passctl diff%s"
                .formatted(
                    step.title(),
                    document.root.has(Plan.ETAG) ? ", then remove " + Plan.ETAG : ""));
      }
      if (failure.exit != Exit.NOT_LIVE) {
        throw failure.exit == Exit.REFUSED
            ? failure.reworded(each -> located(step, each))
            : failure;
      }
      // It is stored. So must the rest be, without waiting for the same device again.
      failure.report(terminal());
      exit = Exit.NOT_LIVE;
      how.waits = false;
      return Json.object();
    }
  }

  private String located(Step step, JsonNode notice) {
    String pointer = step.pointer() + notice.path("pointer").asString("");
    return document.place(pointer) + ": " + notice.path("detail").asString("");
  }

  private void tell(String line) {
    if (session().isForPeople()) {
      terminal().say(line);
    }
  }
}

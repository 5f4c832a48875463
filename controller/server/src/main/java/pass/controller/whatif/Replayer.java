package pass.controller.whatif;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.policies.Holdings;
import pass.controller.policies.Translator;
import pass.controller.programs.Dialogue;
import pass.controller.programs.Programs;
import pass.controller.rulesets.RuleFile;
import pass.controller.rulesets.RuleSupply;
import pass.controller.settings.Flags;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import pass.controller.web.Problem;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The controller's side of protocol/what-if.md. The engine gets only what is the tenant's. */
@Component
final class Replayer {
  record Options(int listed, boolean midstream, boolean ignoreChecksums) {}

  // No shared set can have these names.
  private static final String STORED_RULES = "tenant.rules";
  private static final String DRAFT_RULES = "tenant.draft";
  private static final int MOST_RESULT_MIB = 32;

  private final Documents documents;
  private final Translator translator;
  private final RuleSupply supply;
  private final Programs programs;
  private final int cpuSeconds;
  private final Dialogue.Limits limits;

  Replayer(
      Documents documents,
      Translator translator,
      RuleSupply supply,
      Programs programs,
      Flags flags) {
    this.documents = documents;
    this.translator = translator;
    this.supply = supply;
    this.programs = programs;
    cpuSeconds = flags.whatIfSeconds;
    Duration time = Duration.ofSeconds(2L * cpuSeconds);
    limits = new Dialogue.Limits(time, (long) flags.whatIfMemory << 20, MOST_RESULT_MIB << 20);
  }

  Duration longestRun() {
    return limits.time();
  }

  Comparison compare(Holdings before, Holdings after, Upload upload, Options options) {
    ObjectNode operator = documents.operatorAsTenantsKnowIt();
    ObjectNode job = (ObjectNode) Json.tree(options);
    job.set("before", tables(operator, before, STORED_RULES));
    job.set("after", tables(operator, after, upload.rules == null ? STORED_RULES : DRAFT_RULES));
    job.putObject("limits").put("cpuSeconds", cpuSeconds).put("memoryBytes", limits.memoryBytes());
    try (Dialogue engine = programs.dialogue(List.of("--what-if"), limits)) {
      try {
        return converse(engine, job, before.space(), upload);
      } catch (IOException ended) {
        throw explain(engine);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private JsonNode tables(ObjectNode operator, Holdings holdings, String ownRules) {
    ObjectNode tenant = documents.whole(holdings);
    if (holdings.hasOwnRules()) {
      tenant.put("rules", ownRules);
    }
    var translation = translator.translate(Documents.with(operator, List.of(tenant)));
    for (Notice error : translation.errors()) {
      throw Problem.invalid(null, error.detail());
    }
    return Json.parse(translation.tables());
  }

  private Comparison converse(Dialogue engine, ObjectNode job, Space tenant, Upload upload)
      throws IOException {
    OutputStream input = engine.input();
    writeLine(input, job);
    while (true) {
      JsonNode message = Json.parse(engine.readLine());
      if (message.has("result")) {
        return Json.MAPPER.treeToValue(message.get("result"), Comparison.class);
      } else if (message.has("refusal")) {
        throw Problem.invalid(null, message.get("refusal").asString());
      }
      String name = message.path("name").asString("").replace('\0', ' ');
      switch (message.path("need").asString()) {
        case "sharedRules" -> send(input, supply.sharedRules(name));
        case "dataset" -> send(input, supply.dataset(tenant, name));
        case "ownRules" ->
            send(
                input,
                name.equals(DRAFT_RULES)
                    ? List.of(new RuleFile("rules", upload.rules))
                    : supply.ownRules(tenant));
        case "capture" -> {
          writeLine(input, Json.array().add(header("capture", upload.captureSize())));
          upload.copyCaptureTo(input);
        }
        default -> throw new IllegalStateException("pass-engine is of another release");
      }
    }
  }

  private RuntimeException explain(Dialogue engine) throws IOException {
    String limit =
        switch (engine.end()) {
          case TIME -> limits.time().toSeconds() + " s";
          case CPU_TIME -> cpuSeconds + " s of CPU time";
          case MEMORY -> (limits.memoryBytes() >> 20) + " MiB of memory";
          case OUTPUT -> MOST_RESULT_MIB + " MiB of results";
          case FAULT ->
              throw new IllegalStateException(
                  "pass-engine --what-if failed: " + Json.text(engine.lastWords()));
        };
    return Problem.invalid(
        null,
        "this took over the limit of %s; try a smaller capture or fewer rules".formatted(limit));
  }

  private static void send(OutputStream input, List<RuleFile> files) throws IOException {
    ArrayNode headers = Json.array();
    files.forEach(file -> headers.add(header(file.name(), file.data().length)));
    writeLine(input, headers);
    for (RuleFile file : files) {
      input.write(file.data());
    }
  }

  private static ObjectNode header(String name, long size) {
    return Json.object().put("name", name).put("size", size);
  }

  private static void writeLine(OutputStream input, JsonNode message) throws IOException {
    input.write(Json.MAPPER.writeValueAsBytes(message));
    input.write('\n');
  }
}

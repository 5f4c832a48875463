package pass.ctl;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "get", description = "List the objects of a kind, or show one.")
final class Get extends Action implements Runnable {
  private static final int USUAL_HISTORY = 50;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Kind.Names.class,
      description = "${COMPLETION-CANDIDATES}")
  private Kind kind;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "NAME",
      description = "Its name, id or sid.")
  private String name;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "The most to list (all; 50 of audit and revisions).")
  private Integer limit;

  @Option(names = "--rejected", description = "Of results: only the rules that do not load.")
  private boolean onlyRejected;

  @Option(names = "--content", description = "Of a dataset: its lines.")
  private boolean showsContent;

  @Option(
      names = "--save",
      paramLabel = "FILE",
      description = "Of a rule set: write its files there, as a .tar.gz.")
  private Path archive;

  @Override
  public void run() {
    String path = kind.path(session(), kind == Kind.VARIABLES ? null : name);
    if (archive != null) {
      if (kind != Kind.RULE_SETS || name == null) {
        throw Failure.usage("--save goes with the name of a rule set");
      }
      Download.save(api().download(path + "/content"), archive);
      return;
    }
    if (showsContent) {
      if (kind != Kind.DATASETS || name == null) {
        throw Failure.usage("--content goes with the name of a dataset");
      }
      rules(api().get(path + "/content").text());
      return;
    }
    switch (kind) {
      case CONFIG -> config(api().get(path));
      case RULES -> rules(api().get(path).text());
      case VARIABLES -> variables(api().get(path).json());
      case COUNTERS -> counters(api().get(path).json());
      case STATUS -> {
        JsonNode status = api().get(path).json();
        table(status, devicesOf(status));
      }
      case CATEGORIES -> list(path);
      case RESULTS -> list(onlyRejected ? path + "?status=rejected" : path);
      default -> {
        if (name == null && kind.columns != null) {
          list(path);
        } else {
          whole(api().get(path).json());
        }
      }
    }
  }

  private void list(String path) {
    boolean isHistory = kind == Kind.AUDIT || kind == Kind.REVISIONS;
    ArrayNode items =
        api().list(path, limit != null ? limit : isHistory ? USUAL_HISTORY : Integer.MAX_VALUE);
    table(items, items);
  }

  private void config(Api.Reply reply) {
    whole(Json.of(Plan.ETAG, reply.etag().replace("\"", "")).setAll((ObjectNode) reply.json()));
  }

  /** Tabs stay, since they may be part of a rule's content. */
  private void rules(String text) {
    Stream<String> lines =
        text.lines()
            .map(line -> Stream.of(line.split("\t", -1)).map(Terminal::harmless))
            .map(pieces -> pieces.collect(joining("\t")));
    session().print(Json.of("text", text), () -> lines.forEach(terminal().out()::println));
  }

  private void variables(JsonNode all) {
    if (name == null) {
      table(
          all,
          all.propertyStream()
              .<JsonNode>map(each -> Json.of("name", each.getKey(), "value", each.getValue()))
              .toList());
    } else if (all.has(name)) {
      whole(all.get(name));
    } else {
      throw new Failure(Exit.NOT_FOUND, "there is no variable \"%s\"".formatted(name));
    }
  }

  private void counters(JsonNode all) {
    List<JsonNode> rows = new ArrayList<>(List.of(counted("all", null, all.path("totals"))));
    for (Kind of : List.of(Kind.TENANTS, Kind.POLICIES, Kind.DEVICES)) {
      all.path(of.plural())
          .properties()
          .forEach(each -> rows.add(counted(of.singular, each.getKey(), each.getValue())));
    }
    table(all, rows);
  }

  private static JsonNode counted(String of, String name, JsonNode counters) {
    ObjectNode others = Json.object();
    counters.properties().forEach(each -> others.set(each.getKey(), each.getValue()));
    return Json.of(
        "of",
        of,
        "name",
        name,
        "packets",
        others.remove("packets"),
        "bytes",
        others.remove("bytes"),
        "others",
        others);
  }

  /** The devices of a space's status, each with the desired revision. */
  static List<JsonNode> devicesOf(JsonNode status) {
    List<JsonNode> rows = new ArrayList<>();
    status
        .path("devices")
        .forEach(
            each -> rows.add(Json.of("desired", status.get("desired")).setAll((ObjectNode) each)));
    return rows;
  }

  private void table(JsonNode value, Iterable<JsonNode> rows) {
    session().print(value, () -> new Table(terminal(), kind.columns).print(rows));
  }

  private void whole(JsonNode value) {
    session().print(value, () -> Json.yamlLines(value).forEach(terminal()::say));
  }
}

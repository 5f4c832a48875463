package pass.ctl;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "set",
    description = "Add or replace rules, a rule set, a dataset, an override or a variable.")
final class Put extends Action {
  private static final int MOST_UPLOAD_MEBIBYTES = 256;

  static final class Source {
    @Option(
        names = {"-f", "--file"},
        paramLabel = "FILE",
        description = ".rules or .tar.gz")
    String file;

    @Option(names = "--feed", paramLabel = "URL", description = "Download it from here.")
    String feed;

    @Option(names = "--refresh", description = "Download its feed now.")
    boolean refreshes;
  }

  @Command(description = "Replace a tenant's own rules.")
  void rules(
      @Option(
              names = {"-f", "--file"},
              paramLabel = "FILE",
              required = true,
              description = "- is standard input.")
          String file,
      @Option(names = "--lenient", description = "Take the rules that load, if some do not.")
          boolean isLenient,
      @Mixin Writing writing) {
    Request request = new Request("PUT", Kind.RULES.path(session(), null));
    upload("set the rules", request.query("mode", isLenient ? "lenient" : null), file, writing);
  }

  @Command(name = "rule-set", description = "Fill a shared rule set from a file or a feed.")
  void ruleSet(
      @Parameters(paramLabel = "NAME") String name,
      @ArgGroup(multiplicity = "1") Source source,
      @Option(
              names = "--every",
              paramLabel = "TIME",
              converter = Span.class,
              description = "Of --feed, such as 6h.")
          Duration every,
      @Option(
              names = "--mode",
              paramLabel = "MODE",
              description = "strict refuses all for one bad rule; lenient. Stored with --feed.")
          String mode,
      @Option(names = "--force", description = "Although a category that policies name goes away.")
          boolean isForced,
      @Mixin Writing writing) {
    String path = Kind.RULE_SETS.path(session(), name);
    Boolean force = isForced ? true : null;
    if (every != null && source.feed == null) {
      terminal().note("warning: --every has no effect without --feed");
    }
    if (mode != null && source.refreshes) {
      terminal().note("warning: --mode has no effect with --refresh: the set's own applies");
    }
    if (source.file != null) {
      Request request = new Request("PUT", path + "/content").query("mode", mode);
      upload("set rule set " + name, request.query("force", force), source.file, writing);
      return;
    }
    if (source.feed != null) {
      JsonNode feed =
          Json.of("url", source.feed, "minutes", every == null ? null : every.toMinutes());
      Request request = new Request("PUT", path).json(Json.of("mode", mode, "feed", feed));
      JsonNode reply = api().send(request.query("dryRun", writing.isDryRun ? true : null)).json();
      if (writing.isDryRun) {
        session().print(reply, () -> terminal().say("set the feed" + Writing.outcome(reply)));
        return;
      }
    }
    Request refresh = new Request("POST", path + "/refresh").query("force", force);
    count(write("downloaded rule set " + name, refresh, writing));
  }

  @Command(description = "Fill a dataset from a file, or add and remove values.")
  void dataset(
      @Parameters(paramLabel = "NAME") String name,
      @Option(
              names = {"-f", "--file"},
              paramLabel = "FILE",
              description = "A value to a line. - is standard input.")
          String file,
      @Option(
              names = "--type",
              paramLabel = "TYPE",
              description = "Of -f: text, string, md5, sha1, sha256, ipv4 or ip.")
          String type,
      @Option(names = "--add", paramLabel = "LINE", description = "A value, with its score if any.")
          List<String> added,
      @Option(names = "--remove", paramLabel = "VALUE", description = "As it was written.")
          List<String> removed,
      @Mixin Writing writing) {
    String path = Kind.DATASETS.path(session(), name);
    boolean edits = added != null || removed != null;
    if (edits ? file != null || type != null : file == null) {
      throw Failure.usage("give either -f FILE, with --type if it is new, or --add and --remove");
    }
    if (edits) {
      Request request =
          new Request("POST", path + "/changes").json(Json.of("add", added, "remove", removed));
      count(write("changed dataset " + name, request, writing));
    } else {
      upload("set dataset " + name, new Request("PUT", path).query("type", type), file, writing);
    }
  }

  @Command(
      description =
          "Change one rule, through every update of its set. Other parts of its override stay.")
  void override(
      @Parameters(paramLabel = "SID") long sid,
      @Option(names = "--disable", description = "Turn it off.") boolean disables,
      @Option(
              names = "--action",
              paramLabel = "ACTION",
              description = "alert, drop, reject or pass.")
          String action,
      @Option(
              names = "--suppress",
              paramLabel = "ADDRESS",
              description = "No alerts with this at either end.")
          List<String> addresses,
      @Option(
              names = "--at-most",
              paramLabel = "N/TIME",
              description = "Alerts for each source, such as 5/1m.")
          String rate,
      @Mixin Writing writing) {
    List<?> suppress =
        addresses == null
            ? null
            : addresses.stream().map(each -> Json.of("track", "by_either", "ip", each)).toList();
    ObjectNode given =
        Json.of(
            "disabled",
            disables ? true : null,
            "action",
            action,
            "suppress",
            suppress,
            "threshold",
            rate == null ? null : limit(rate));
    if (given.isEmpty()) {
      throw Failure.usage("give --disable, --action, --suppress or --at-most");
    }
    merge(
        "set override " + sid, Kind.OVERRIDES.path(session(), Long.toString(sid)), given, writing);
  }

  @Command(description = "Set a rule variable.")
  void variable(
      @Parameters(index = "0", paramLabel = "NAME") String name,
      @Parameters(index = "1", paramLabel = "VALUE", description = "Such as [80,8080].")
          String value,
      @Mixin Writing writing) {
    merge(
        "set variable " + name,
        Kind.VARIABLES.path(session(), null),
        Json.of(name, value),
        writing);
  }

  private void merge(String what, String path, ObjectNode given, Writing writing) {
    Optional<Api.Reply> seen = api().find(path);
    ObjectNode whole = seen.map(reply -> (ObjectNode) reply.json()).orElseGet(Json::object);
    write(what, new Request("PUT", path).over(seen).json(whole.setAll(given)), writing);
  }

  private void upload(String what, Request request, String file, Writing writing) {
    byte[] content = terminal().read(file, MOST_UPLOAD_MEBIBYTES);
    try {
      count(write(what, request.body("application/octet-stream", content), writing));
    } catch (Failure failure) {
      throw failure.exit == Exit.REFUSED
          ? failure.reworded(each -> file + ": " + Failure.notice(each))
          : failure;
    }
  }

  private void count(JsonNode set) {
    if (session().isForPeople() && set.has("loaded")) {
      terminal()
          .say("%s rules loaded, %s rejected".formatted(set.get("loaded"), set.get("rejected")));
    } else if (session().isForPeople() && set.has("values")) {
      terminal().say(set.get("values") + " values");
    }
  }

  private static JsonNode limit(String rate) {
    if (!rate.matches("[0-9]{1,9}/[0-9]{1,8}[smhd]")) {
      throw Failure.usage("--at-most takes a number and a time, such as 5/1m");
    }
    String[] parts = rate.split("/", 2);
    long seconds = new Span().convert(parts[1]).toSeconds();
    return Json.of(
        "type", "limit", "track", "by_src", "count", Integer.valueOf(parts[0]), "seconds", seconds);
  }
}

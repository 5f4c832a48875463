package pass.ctl;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "trace",
    description = "Tell which policy a flow would meet, and why.",
    footer = "%nExample: passctl trace tcp 198.51.100.7 10.1.0.2:443 --vlan 20")
final class Trace extends Action implements Runnable {
  // A bare IPv6 address has at least two colons, and so no port.
  private static final Pattern END = Pattern.compile("(?:\\[(.*)]|([^:]*))(?::([^:]*))?");

  @Parameters(
      index = "0",
      paramLabel = "PROTOCOL",
      description = "tcp, udp, icmp, ... or a number.")
  private String protocol;

  @Parameters(
      index = "1",
      paramLabel = "SOURCE",
      description = "Who opens the flow: ADDRESS, ADDRESS:PORT or [IPV6]:PORT.")
  private String source;

  @Parameters(index = "2", paramLabel = "DESTINATION", description = "Likewise.")
  private String destination;

  @Option(names = "--vlan", paramLabel = "N", description = "Its outer tag.")
  private Integer vlan;

  @Option(names = "--vni", paramLabel = "N", description = "Its VXLAN or Geneve network.")
  private Integer vni;

  @Option(
      names = "--direction",
      paramLabel = "WORD",
      description = "inbound or outbound (as the scopes tell).")
  private String direction;

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "For an operator: only the tenants on this device.")
  private String device;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "A draft, as for apply, to trace against. Nothing is stored.")
  private String file;

  @Override
  public void run() {
    Draft draft = file == null ? null : new Draft(terminal(), file);
    Request request = new Request(draft == null ? "GET" : "POST", session().space() + "/trace");
    request.query("protocol", protocol);
    addEnd(request, "source", source);
    addEnd(request, "destination", destination);
    request.query("vlan", vlan).query("vni", vni);
    request.query("direction", direction).query("device", device);
    JsonNode trace =
        draft == null
            ? api().send(request).json()
            : draft.ask(session(), request.json(draft.json()));
    session().print(trace, () -> print(trace));
  }

  private static void addEnd(Request request, String name, String text) {
    Matcher end = END.matcher(text);
    if (end.matches()) {
      request.query(name, end.group(end.group(1) != null ? 1 : 2));
      request.query(name + "Port", end.group(3));
    } else {
      request.query(name, text);
    }
  }

  private void print(JsonNode trace) {
    terminal().say(Flows.describe(trace.path("flow")) + ": " + inWords(trace));
    for (JsonNode crossing : trace.path("crossings")) {
      terminal().say("");
      terminal().say(crossing.path("direction").asString() + ", " + whose(crossing));
      List<JsonNode> rows = crossing.path("steps").valueStream().map(Trace::row).toList();
      if (!rows.isEmpty()) {
        new Table(terminal(), "owner policy priority outcome why").print(rows);
      }
      terminal().say(inWords(crossing) + ": " + cause(crossing.path("decision")));
    }
    trace.path("notes").forEach(note -> terminal().say("note: " + note.asString()));
  }

  private static String inWords(JsonNode judged) {
    String verdict = judged.path("verdict").asString();
    return switch (verdict) {
      case "operator" -> "up to the operator";
      case "outOfScope" -> "outside the scope";
      default -> verdict;
    };
  }

  private static String whose(JsonNode crossing) {
    JsonNode scope = crossing.path("scope");
    return crossing.has("tenant")
        ? "in the scope %s%s of %s"
            .formatted(
                scope.path("prefix").asString(),
                Flows.segment(scope),
                crossing.get("tenant").asString())
        : "in no tenant's scope";
  }

  private static JsonNode row(JsonNode step) {
    String why =
        step.path("mismatches")
            .valueStream()
            .map(
                each ->
                    "%s: %s is not %s"
                        .formatted(
                            each.path("key").asString(),
                            each.path("value").asString(),
                            each.path("expected").asString()))
            .collect(joining("; "));
    return step.asObject().deepCopy().put("why", why);
  }

  private static String cause(JsonNode decision) {
    if (decision.isMissingNode()) {
      return "its source is spoofed";
    }
    String text = Flows.policy(decision);
    if (!decision.path("chain").isEmpty()) {
      text +=
          ", chain " + decision.get("chain").valueStream().map(Trace::step).collect(joining(" > "));
    }
    if (decision.has("applications")) {
      text += ", then by application";
    }
    return decision.path("audit").asBoolean(false) ? text + ", under audit" : text;
  }

  private static String step(JsonNode step) {
    JsonNode settings = step.asObject().deepCopy().without("function");
    String name = step.path("function").asString();
    return settings.isEmpty() ? name : name + "(" + Table.cell(settings) + ")";
  }
}

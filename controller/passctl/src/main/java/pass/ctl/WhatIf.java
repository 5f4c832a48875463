package pass.ctl;

import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "what-if",
    description = "Show the flows of a capture that a draft would change. Exits with 1 if any.",
    footer = "%nExample: passctl what-if monday.pcap -f policy.yaml")
final class WhatIf extends Action implements Callable<Integer> {
  /** The controller's own limit is lower, unless its operator has raised it. */
  private static final int MOST_CAPTURE_MEBIBYTES = 240;

  private static final int MOST_RULES_MEBIBYTES = 8;

  @Parameters(
      paramLabel = "CAPTURE",
      description = "pcap or pcapng, plain or in gzip, xz or zstd. - is standard input.")
  private String capture;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "The draft, as for apply. Nothing is stored.")
  private String file;

  @Option(names = "--rules", paramLabel = "FILE", description = "In place of the own rules.")
  private String rules;

  @Option(names = "--midstream", description = "Pick up connections whose handshake is missing.")
  private boolean midstream;

  @Option(names = "--ignore-checksums", description = "For a capture taken before their offload.")
  private boolean ignoresChecksums;

  @Option(names = "--limit", paramLabel = "N", description = "The most to list (200, up to 1000).")
  private Integer limit;

  @Override
  public Integer call() {
    if (file == null && rules == null) {
      throw Failure.usage("give a draft with -f, or rules with --rules, or both");
    } else if (Stream.of(capture, file, rules).filter("-"::equals).count() > 1) {
      throw Failure.usage("only one file can be standard input");
    }
    Form form = new Form();
    Draft draft = file == null ? null : new Draft(terminal(), file);
    if (draft != null) {
      form.add("draft", "application/json", Json.MAPPER.writeValueAsBytes(draft.json()));
    }
    if (rules != null) {
      form.add("rules", "text/plain", terminal().read(rules, MOST_RULES_MEBIBYTES));
    }
    form.add(
        "capture", "application/octet-stream", terminal().read(capture, MOST_CAPTURE_MEBIBYTES));
    Request request = form.into(new Request("POST", session().tenantSpace() + "/what-if"));
    request.query("limit", limit).query("midstream", midstream ? true : null);
    request.query("ignoreChecksums", ignoresChecksums ? true : null);
    JsonNode result = draft == null ? api().send(request).json() : draft.ask(session(), request);
    session().print(result, () -> print(result));
    return (result.at("/flows/changed").asLong() == 0 ? Exit.DONE : Exit.DIFFERENT).status;
  }

  private void print(JsonNode result) {
    for (JsonNode change : result.path("changes")) {
      terminal().say(Flows.describe(change) + ", from packet " + change.get("firstPacket"));
      terminal().say("  before  " + fate(change.path("before"), change));
      terminal().say("  after   " + fate(change.path("after"), change));
      change.path("alertsGained").forEach(alert -> terminal().say("  + " + alerts(alert)));
      change.path("alertsLost").forEach(alert -> terminal().say("  - " + alerts(alert)));
      terminal().say("");
    }
    JsonNode flows = result.path("flows");
    JsonNode summary = result.path("summary");
    terminal()
        .say(
            "%s of %s flows would change: %s newly dropped, %s newly allowed; %s alerts gained, %s lost"
                .formatted(
                    flows.get("changed"),
                    flows.get("total"),
                    summary.get("newlyDropped"),
                    summary.get("newlyAllowed"),
                    summary.get("alertsGained"),
                    summary.get("alertsLost")));
    if (result.path("truncated").asBoolean(false)) {
      terminal().say("listed: " + result.path("changes").size() + " (see --limit)");
    }
    count("flows with the same fate under another policy", summary.path("otherPolicy"));
    count("flows outside the scope, not judged", flows.path("outOfScope"));
    count("flows that the operator's policies take", flows.path("operator"));
    count("packets of no flow", result.at("/packets/withoutFlow"));
    result.path("notes").forEach(note -> terminal().say("note: " + note.asString()));
  }

  private void count(String what, JsonNode number) {
    if (number.asLong() > 0) {
      terminal().say(what + ": " + number);
    }
  }

  private static String fate(JsonNode side, JsonNode flow) {
    String text = side.path("verdict").asString().replace("wouldDrop", "would drop (audit)");
    if (side.has("droppedPackets")) {
      text += " %s of %s packets".formatted(side.get("droppedPackets"), flow.get("packets"));
    }
    if (side.has("policy")) {
      text += " by " + Flows.policy(side);
    }
    if (side.has("rule")) {
      return text + ", " + rule(side.get("rule"));
    } else if (side.has("application")) {
      return text + ", application " + side.get("application").asString();
    }
    return side.has("reason") ? text + " (" + side.get("reason").asString() + ")" : text;
  }

  private static String alerts(JsonNode alert) {
    long count = alert.path("count").asLong();
    return (count == 1 ? "alert" : count + " alerts") + " of " + rule(alert);
  }

  private static String rule(JsonNode rule) {
    String gid = rule.path("gid").asLong() == 1 ? "" : rule.get("gid") + ":";
    return "rule %s%s \"%s\"".formatted(gid, rule.get("sid"), rule.path("msg").asString());
  }
}

package pass.ctl;

import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The options of a command that changes what devices enforce. */
final class Writing {
  @Option(names = "--dry-run", description = "Check the change, and store nothing.")
  boolean isDryRun;

  @Option(names = "--wait", description = "Return once every device enforces it.")
  boolean waits;

  @Option(names = "--timeout", paramLabel = "SECONDS", description = "Of --wait (120).")
  int timeout = 120;

  static Writing dryRun() {
    Writing writing = new Writing();
    writing.isDryRun = true;
    return writing;
  }

  Request appliedTo(Request request) {
    return request.query("dryRun", isDryRun ? true : null).query("wait", waits ? timeout : null);
  }

  static String outcome(JsonNode reply) {
    if (reply.path("dryRun").asBoolean(false)) {
      return " (dry run)";
    }
    return reply.has("revision") ? " (revision " + reply.get("revision") + ")" : "";
  }
}

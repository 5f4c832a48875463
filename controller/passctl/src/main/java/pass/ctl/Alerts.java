package pass.ctl;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(
    name = "alerts",
    sortOptions = false,
    description = "Show the latest alerts, oldest first. With -o json, each is a line of EVE.")
final class Alerts extends Action implements Runnable {
  private static final String COLUMNS =
      "time=timestamp tenant=pass/tenant policy=pass/policy action=alert/action sid=alert/signature_id"
          + " source=src_ip port=src_port destination=dest_ip port=dest_port message=alert/signature";

  /** The controller's own filters, under their own names. */
  private final Map<String, String> filters = new TreeMap<>();

  @Option(
      names = {"-f", "--follow"},
      description = "Show those to come, and resume after a break.")
  private boolean follows;

  @Option(
      names = "--after",
      paramLabel = "ID",
      description = "Follow from this alert, not from now.")
  private String after;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "The most to show (50; no end with --follow).")
  private Integer limit;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "An age such as 15m, or an RFC 3339 time.")
  void since(String value) {
    filters.put("since", value);
  }

  @Option(names = "--until", paramLabel = "TIME", description = "Likewise.")
  void until(String value) {
    filters.put("until", value);
  }

  @Option(names = "--sid", paramLabel = "SIDS", description = "One or more, with commas.")
  void sid(String value) {
    filters.put("sid", value);
  }

  @Option(names = "--severity", paramLabel = "N", description = "This or worse (lower).")
  void severity(String value) {
    filters.put("severity", value);
  }

  @Option(names = "--action", paramLabel = "ACTION", description = "allowed or blocked.")
  void action(String value) {
    filters.put("action", value);
  }

  @Option(names = "--address", paramLabel = "PREFIX", description = "At either end.")
  void address(String value) {
    filters.put("address", value);
  }

  @Option(names = "--port", paramLabel = "N", description = "At either end.")
  void port(String value) {
    filters.put("port", value);
  }

  @Option(names = "--policy", paramLabel = "NAME", description = "Under this policy.")
  void policy(String value) {
    filters.put("policy", value);
  }

  @Option(names = "--device", paramLabel = "NAME", description = "From this device.")
  void device(String value) {
    filters.put("device", value);
  }

  @Option(names = "--text", paramLabel = "TEXT", description = "Anywhere in the record.")
  void text(String value) {
    filters.put("text", value);
  }

  @Override
  public void run() {
    if (limit != null && limit < 1) {
      throw Failure.usage("--limit is at least 1");
    }
    Table table = new Table(terminal(), COLUMNS);
    if (follows || after != null) {
      new Follower(api(), terminal(), target("/alerts/stream"), after)
          .follow(limit == null ? Long.MAX_VALUE : limit, alert -> print(table, List.of(alert)));
    } else {
      List<JsonNode> found =
          new ArrayList<>(api().list(target("/alerts"), limit == null ? 50 : limit).values());
      Collections.reverse(found);
      print(table, found);
    }
  }

  private String target(String route) {
    Request request = new Request("GET", session().space() + route);
    filters.forEach(request::query);
    return request.target;
  }

  private void print(Table table, List<JsonNode> alerts) {
    if (session().isForPeople()) {
      table.print(alerts);
    } else {
      alerts.forEach(alert -> terminal().say(alert.toString()));
    }
  }
}

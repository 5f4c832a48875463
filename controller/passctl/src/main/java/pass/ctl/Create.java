package pass.ctl;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "create", description = "Add a tenant, a token, a device or a block.")
final class Create extends Action {
  @Command(description = "Add a tenant. Quotas and placement go in a document for apply.")
  void tenant(
      @Parameters(paramLabel = "NAME") String name,
      @Option(
              names = "--scope",
              paramLabel = "PREFIX",
              split = ",",
              required = true,
              description = "Its addresses.")
          List<String> prefixes,
      @Option(names = "--vlan", paramLabel = "N", description = "Only within this VLAN.")
          Integer vlan,
      @Option(names = "--vni", paramLabel = "N", description = "Only within this VXLAN network.")
          Integer vni,
      @Mixin Writing writing) {
    List<?> scope =
        vlan == null && vni == null
            ? prefixes
            : prefixes.stream()
                .map(each -> Json.of("prefix", each, "vlan", vlan, "vni", vni))
                .toList();
    write("created tenant " + name, post("/tenants", "name", name, "scope", scope), writing);
  }

  @Command(description = "Make an API token, for --tenant or for everything, and print it.")
  void token(
      @Parameters(paramLabel = "NAME") String name,
      @Option(
              names = "--role",
              paramLabel = "ROLE",
              required = true,
              description = "operator, admin (of a tenant) or viewer.")
          String role,
      @Option(
              names = "--for",
              paramLabel = "TIME",
              converter = Span.class,
              description = "Such as 90d (for ever).")
          Duration life) {
    String expires = life == null ? null : Instant.now().plus(life).toString();
    JsonNode made =
        api().send(post(session().tokens(), "name", name, "role", role, "expires", expires)).json();
    printSecret(made, "token", "This is token " + made.get("id") + ". It is not shown again.");
  }

  @Command(description = "Add a device, and print the token that enrols its agent.")
  void device(@Parameters(paramLabel = "NAME") String name) {
    printSecret(api().send(post("/devices", "name", name)).json(), "token", Device.ENROL);
  }

  @Command(description = "Deny an address or a prefix, in both directions, for a time.")
  void block(
      @Parameters(paramLabel = "ADDRESS") String address,
      @Option(
              names = "--for",
              paramLabel = "TIME",
              converter = Span.class,
              required = true,
              description = "Such as 30s, 15m, 2h or 7d.")
          Duration life,
      @Option(names = "--reason", paramLabel = "TEXT", description = "For those who see it later.")
          String reason,
      @Mixin Writing writing) {
    String blocks = session().space() + "/blocks";
    write(
        "blocked " + address,
        post(blocks, "address", address, "seconds", life.toSeconds(), "reason", reason),
        writing);
  }

  private static Request post(String target, Object... members) {
    return new Request("POST", target).json(Json.of(members));
  }
}

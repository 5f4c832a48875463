package pass.ctl;

import java.util.Optional;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import tools.jackson.databind.JsonNode;

/** The options of every command: which controller, whose objects, and how to print. */
final class Session {
  enum Format {
    TABLE,
    JSON,
    YAML
  }

  private static final String USUAL_SERVER = "http://127.0.0.1:8080";

  @Option(
      names = "--server",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      description = "The controller (PASS_SERVER, else that of the login).")
  private String server;

  @Option(
      names = "--ca",
      paramLabel = "PEM",
      scope = ScopeType.INHERIT,
      description = "The authorities to trust for https (PASS_CA).")
  private String authorities;

  @Option(
      names = {"-t", "--tenant"},
      paramLabel = "NAME",
      scope = ScopeType.INHERIT,
      description = "Whose objects (PASS_TENANT, else the token's tenant, else the operator's).")
  private String tenant;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      scope = ScopeType.INHERIT,
      description = "table, json or yaml.")
  private Format format;

  final Terminal terminal;
  private Api api;
  private JsonNode me;

  Session(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Options come before the environment, and that before the login. */
  Profile profile() {
    Optional<Profile> stored = Profile.load(terminal);
    String url =
        given(server, "PASS_SERVER").or(() -> stored.map(Profile::server)).orElse(USUAL_SERVER);
    String base = Api.base(url);
    // A token is sent only to the server that it was stored for.
    Optional<Profile> same = stored.filter(profile -> profile.server().equals(base));
    return new Profile(
        base,
        terminal.variable("PASS_TOKEN").or(() -> same.map(Profile::token)).orElse(null),
        given(authorities, "PASS_CA")
            .map(file -> terminal.readText(file, 1))
            .or(() -> same.map(Profile::authorities))
            .orElse(null));
  }

  Api api() {
    if (api == null) {
      api = new Api(profile());
    }
    return api;
  }

  /** Empty for the operator. */
  Optional<String> tenant() {
    return given(tenant, "PASS_TENANT").or(() -> me().path("tenant").stringValueOpt());
  }

  /** The path under which the tenant's objects lie, or the operator's. */
  String space() {
    return tenant().map(Session::spaceOf).orElse("/operator");
  }

  String tenantSpace() {
    return spaceOf(tenant().orElseThrow(() -> Failure.usage("name a tenant with --tenant")));
  }

  String tokens() {
    return tenant().map(Session::spaceOf).orElse("") + "/tokens";
  }

  static String spaceOf(String tenant) {
    return "/tenants" + Request.segment(tenant);
  }

  boolean isForPeople() {
    return format == null || format == Format.TABLE;
  }

  void print(JsonNode value, Runnable forPeople) {
    if (isForPeople()) {
      forPeople.run();
    } else if (format == Format.JSON) {
      value.toPrettyString().lines().forEach(terminal::say);
    } else {
      Json.yamlLines(value).forEach(terminal::say);
    }
  }

  private JsonNode me() {
    if (me == null) {
      me = api().get("/me").json();
    }
    return me;
  }

  private Optional<String> given(String option, String variable) {
    return Optional.ofNullable(option).or(() -> terminal.variable(variable));
  }
}

package pass.ctl;

import java.io.Console;
import picocli.CommandLine.Command;
import tools.jackson.databind.JsonNode;

@Command(
    name = "login",
    description =
        "Check a token and store it. It comes from PASS_TOKEN, a prompt or standard input.")
final class Login extends Action implements Runnable {
  @Override
  public void run() {
    Profile known = session().profile();
    String token = terminal().variable("PASS_TOKEN").orElseGet(this::ask).strip();
    Profile profile = new Profile(known.server(), token, known.authorities());
    if (!profile.server().matches("https:.*|http://(localhost|127[.0-9]+|\\[::1])([:/].*)?")) {
      terminal().note("warning: without https, the token crosses the network in the clear");
    }
    JsonNode me = new Api(profile).get("/me").json();
    profile.store(Profile.path(terminal()));
    String role = me.path("role").asString("");
    String who = me.hasNonNull("tenant") ? role + " of " + me.get("tenant").asString() : role;
    session().print(me, () -> terminal().say("logged in to " + profile.server() + " as " + who));
  }

  // JDK 22 to 24 give a console even for a pipe, and it then reads the token from there.
  @SuppressWarnings("SystemConsoleNull")
  private String ask() {
    Console console = System.console();
    if (console == null) {
      return terminal().readText("-", 1);
    }
    char[] typed = console.readPassword("Token: ");
    return typed == null ? "" : new String(typed);
  }
}

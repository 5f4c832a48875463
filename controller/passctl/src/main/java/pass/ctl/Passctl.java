package pass.ctl;

import java.io.IOException;
import java.nio.file.Files;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/**
 * The command line. A command asks its {@link Session} for the {@link Api}, and prints through the
 * {@link Terminal}. Whatever goes wrong is a {@link Failure}, which has the exit status.
 */
@Command(
    name = "passctl",
    version = "passctl 0.1.0",
    description = "Manages tenants, policies, rules and devices through a PASS controller.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      Login.class,
      Apply.class,
      Diff.class,
      Trace.class,
      WhatIf.class,
      Get.class,
      Create.class,
      Put.class,
      Delete.class,
      Rollback.class,
      Alerts.class,
      Device.class,
      Planning.class
    })
public final class Passctl {
  @Mixin final Session session;
  @Spec private CommandSpec spec;

  private Passctl(Session session) {
    this.session = session;
  }

  public static void main(String[] arguments) {
    // A creation whose reply was lost must not be repeated unasked.
    System.setProperty("sun.net.http.retryPost", "false");
    System.exit(run(Terminal.ofProcess(), arguments));
  }

  static int run(Terminal terminal, String... arguments) {
    return new CommandLine(new Passctl(new Session(terminal)))
        .setOut(terminal.out())
        .setErr(terminal.err())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Kind.class, Kind::named)
        .setParameterExceptionHandler(
            (wrong, given) -> {
              String command = wrong.getCommandLine().getCommandSpec().qualifiedName();
              terminal.note("error: %s; see %s --help".formatted(wrong.getMessage(), command));
              return Exit.USAGE.status;
            })
        .setExecutionExceptionHandler((thrown, line, parsed) -> Failure.of(thrown).report(terminal))
        .execute(arguments);
  }

  @Command(description = "Forget the stored token.")
  void logout() throws IOException {
    Files.deleteIfExists(Profile.path(session.terminal));
  }

  @Command(description = "Print a script for bash or zsh: source <(passctl completion)")
  void completion() {
    session.terminal.out().println(AutoComplete.bash(spec.name(), spec.commandLine()));
  }

  /** For the man page and the completions, which would otherwise start a JVM for each command. */
  @Command(name = "all-help", hidden = true)
  void allHelp() {
    printHelp(spec.commandLine());
  }

  private void printHelp(CommandLine command) {
    if (!command.getCommandSpec().usageMessage().hidden()) {
      session.terminal.out().println(command.getUsageMessage(CommandLine.Help.Ansi.OFF) + "\f");
      command.getSubcommands().values().stream().distinct().forEach(this::printHelp);
    }
  }
}

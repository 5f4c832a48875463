package pass.controller;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.EnableScheduling;
import pass.controller.backup.Backup;
import pass.controller.backup.Restore;
import pass.controller.devices.NewAuthority;
import pass.controller.settings.Flags;
import pass.controller.tokens.Recovery;
import picocli.CommandLine;

/**
 * pass-controller. A tenant's change passes through these packages, in this order:
 *
 * <pre>
 * access      who is calling (tokens, oidc), and whether they may
 * web         the body, its preconditions, and problem replies
 * policies    edits the config, has the agent and the engine (programs) judge it, and commits it
 * desired     turns the commit into a revision, and tells every replica (store)
 * southbound  sends the revision to the devices, and learns when they have applied it
 * </pre>
 */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
public class PassController {
  private static final List<String> COMMANDS =
      List.of("--backup", "--restore", "--new-operator-token", "--new-authority");

  private PassController() {}

  public static void main(String[] arguments) {
    Flags flags = new Flags();
    CommandLine line = new CommandLine(flags);
    try {
      line.parseArgs(arguments);
      if (CommandLine.printHelpIfRequested(line.getParseResult())) {
        return;
      }
      if (COMMANDS.stream().filter(line.getParseResult()::hasMatchedOption).count() > 1) {
        throw new CommandLine.ParameterException(
            line, "give only one of " + String.join(", ", COMMANDS));
      }
      run(flags);
    } catch (CommandLine.ParameterException e) {
      System.err.println("error: " + e.getMessage() + "; see pass-controller --help");
      System.exit(2);
    } catch (RuntimeException e) {
      System.err.println("error: " + NestedExceptionUtils.getMostSpecificCause(e).getMessage());
      System.exit(1);
    }
  }

  private static void run(Flags flags) {
    if (flags.backup != null) {
      long rows = Backup.write(flags, flags.backup);
      String source = flags.database == null ? "SQLite" : "PostgreSQL";
      System.out.println("saved " + rows + " rows of " + source + " in " + flags.backup);
    } else if (flags.restore != null) {
      System.out.println("restored " + Restore.read(flags, flags.restore) + " rows");
    } else if (flags.newOperatorToken) {
      System.out.println(Recovery.newOperatorToken(flags));
    } else if (flags.newAuthority) {
      System.out.println(
          "start the controllers anew; devices that then need a new token: "
              + NewAuthority.discardOld(flags));
    } else {
      System.err.println("ready: " + url(start(flags)));
    }
  }

  /** Runs a controller in this process until the result is closed. */
  public static ConfigurableApplicationContext start(Flags flags, Class<?>... moreBeans) {
    SpringApplication application = new SpringApplication(PassController.class);
    application.addPrimarySources(List.of(moreBeans));
    application.setDefaultProperties(flags.springProperties());
    application.addInitializers(
        context -> context.getBeanFactory().registerSingleton("flags", flags));
    return application.run();
  }

  public static String url(ConfigurableApplicationContext context) {
    int port = context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    return context.getBean(Flags.class).url(port);
  }
}

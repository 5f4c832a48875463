package pass.controller;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.EnableScheduling;
import pass.controller.settings.Flags;
import picocli.CommandLine;

/** pass-controller. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
public class PassController {
  private PassController() {}

  public static void main(String[] arguments) {
    Flags flags = new Flags();
    CommandLine line = new CommandLine(flags);
    try {
      line.parseArgs(arguments);
      if (!CommandLine.printHelpIfRequested(line.getParseResult())) {
        System.err.println("ready: " + url(start(flags)));
      }
    } catch (CommandLine.ParameterException e) {
      System.err.println("error: " + e.getMessage() + "; see pass-controller --help");
      System.exit(2);
    } catch (RuntimeException e) {
      System.err.println("error: " + NestedExceptionUtils.getMostSpecificCause(e).getMessage());
      System.exit(1);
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

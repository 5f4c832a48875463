package pass.controller.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import pass.controller.PassController;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.settings.Flags;
import pass.controller.tenants.Tenants;
import pass.controller.tokens.Tokens;
import picocli.CommandLine;

/** A controller in this process, on free ports of the loopback. */
public final class TestController implements AutoCloseable {
  /** A new tenant with a /24 of its own, and a client for each role. */
  public record TestTenant(long uid, String name, String scope, Api admin, Api viewer) {
    public String path(String rest) {
      return "/tenants/" + name + rest;
    }
  }

  private static final Map<Vendor, TestController> shared = new EnumMap<>(Vendor.class);
  private static final AtomicInteger tenants = new AtomicInteger();

  // A test's peer sends no pings and expects none, however slow the machine is.
  static {
    System.setProperty("pass.heartbeat-seconds", "600");
    System.setProperty("pass.greeting-seconds", "600");
  }

  private final Flags flags = new Flags();
  private final ConfigurableApplicationContext context;
  private final String operatorToken;

  private TestController(List<String> arguments, Class<?>... moreBeans) {
    new CommandLine(flags)
        .setOverwrittenOptionsAllowed(true)
        .parseArgs(
            Stream.concat(usualArguments().stream(), arguments.stream()).toArray(String[]::new));
    context = PassController.start(flags, moreBeans);
    operatorToken = newToken(Space.OPERATOR, Role.OPERATOR);
  }

  /** One for all tests, which must therefore make their own tenants and leave no device behind. */
  public static synchronized TestController shared(Vendor vendor) {
    return shared.computeIfAbsent(
        vendor,
        unused -> {
          TestController controller = start(vendor);
          Scratch.atExit(controller);
          return controller;
        });
  }

  /** With an empty database. */
  public static TestController start(Vendor vendor, String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    if (vendor == Vendor.POSTGRES) {
      all.add("--database=" + Postgres.shared().newDatabase());
    }
    return new TestController(all);
  }

  /** For a restart, give the same --data; for a replica, the same --database. */
  public static TestController start(List<String> arguments, Class<?>... moreBeans) {
    return new TestController(arguments, moreBeans);
  }

  /** Replicas that race for an empty database. */
  public static List<TestController> startTwoAtOnce(String database) {
    // Two threads must not set Logback up at once, and each controller that closes undoes that.
    try (var unused = start(Vendor.SQLITE)) {
      var second = CompletableFuture.supplyAsync(() -> start(List.of(database)));
      return List.of(start(List.of(database)), second.join());
    }
  }

  public static List<String> usualArguments() {
    return List.of(
        "--data=" + Scratch.directory(),
        "--listen=127.0.0.1:0",
        "--southbound=127.0.0.1:" + Scratch.freePort(),
        "--agent=" + program("PASS_AGENT", "pass-agent"),
        "--engine=" + program("PASS_ENGINE", "pass-engine"));
  }

  public Flags flags() {
    return flags;
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public ConfigurableApplicationContext context() {
    return context;
  }

  public Api operator() {
    return api(operatorToken);
  }

  public Api api(@Nullable String token) {
    return new Api(PassController.url(context), token, Map.of());
  }

  public String newToken(Space space, Role role) {
    return bean(Tokens.class).issue(Caller.SYSTEM, space, "test", role, null).token();
  }

  public TestTenant newTenant() {
    int number = tenants.incrementAndGet();
    String name = "tenant-" + number + "x";
    String scope = "10.%d.%d.0/24".formatted(100 + number / 256, number % 256);
    operator().post("/tenants", "{name: %s, scope: [%s]}".formatted(name, scope)).expect(201);
    Space space = Space.of(bean(Tenants.class).named(name).orElseThrow());
    return new TestTenant(
        space.uid(),
        name,
        scope,
        api(newToken(space, Role.ADMIN)),
        api(newToken(space, Role.VIEWER)));
  }

  @Override
  public void close() {
    context.close();
  }

  private static Path program(String variable, String name) {
    return Path.of(System.getenv().getOrDefault(variable, "../../build/bin/" + name));
  }
}

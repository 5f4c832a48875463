package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static pass.controller.rulesets.Archives.rule;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.policies.Configs;
import pass.controller.programs.Programs;
import pass.controller.programs.StandIn;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.WriteOptions;

/** Which checks wait for each other. */
class RuleCheckerTest extends RuleFixture {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Content RULES = Unpacker.OWN.unpack(rule(1).getBytes(UTF_8));
  private static final String ENGINE_THAT_IS_HELD =
      """
      echo begun >> log
      while [ -e hold ]; do sleep 0.02; done
      echo ended >> log
      echo '{"rules": [], "notices": []}'
      """;

  RuleCheckerTest() {
    super(Vendor.SQLITE);
  }

  @Test
  void sharedSetsAreCheckedOneAtATime(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Path hold = Files.createFile(folder.resolve("hold"));
    try (Programs engine = StandIn.running(ENGINE_THAT_IS_HELD, folder)) {
      var checker = new RuleChecker(engine, controller.flags(), new SimpleMeterRegistry());
      var first = new FutureTask<>(() -> checker.checkShared(RULES, Map.of()));
      new Thread(first).start();
      await().atMost(PATIENCE).until(() -> Files.exists(log));

      Future<?> second = startUntilItWaits(() -> checker.checkShared(RULES, Map.of()));
      Files.delete(hold);
      first.get();
      second.get();
    }
    assertThat(Files.readAllLines(log)).containsExactly("begun", "ended", "begun", "ended");
  }

  @Test
  void ownRulesWaitOnlyForTheirTenantsEarlierCheck() throws Exception {
    Space space = new Space(tenant.uid(), tenant.name());
    TestTenant other = controller.newTenant();
    OwnRuleChanges changes = controller.bean(OwnRuleChanges.class);
    Configs configs = controller.bean(Configs.class);
    var dryRun = new WriteOptions(true, null, null, null);
    var meanwhile =
        new FutureTask<>(
            () -> {
              var second =
                  startUntilItWaits(
                      () -> changes.put(Caller.SYSTEM, space, dryRun, RULES, Mode.strict));
              other.admin().put(other.path("/rules"), rule(1)).expect(200);
              assertThat(second).isNotDone();
              return second;
            });

    configs.changeOwnRules(Caller.SYSTEM, space, dryRun, true, check -> meanwhile.run(), () -> {});

    assertThat(meanwhile.get().get().counts().loaded()).isOne();
  }

  /** For a lock, that is. The wait for an engine is a timed one. */
  private static <T> Future<T> startUntilItWaits(Callable<T> work) {
    var task = new FutureTask<>(work);
    Thread thread = new Thread(task);
    thread.start();
    await().atMost(PATIENCE).until(() -> thread.getState() == Thread.State.WAITING);
    return task;
  }
}

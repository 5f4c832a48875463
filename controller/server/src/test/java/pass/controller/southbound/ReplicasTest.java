package pass.controller.southbound;

import static org.assertj.core.api.Assertions.assertThat;
import static pass.controller.southbound.Desk.PATIENCE;
import static pass.controller.southbound.Desk.assertRefused;
import static pass.controller.southbound.Desk.eventually;
import static pass.controller.southbound.Desk.told;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import pass.controller.PassController;
import pass.controller.authority.Authority;
import pass.controller.protocol.Bodies;
import pass.controller.settings.Flags;
import pass.controller.simulator.Peer;
import pass.controller.simulator.SimulatedAgent;
import pass.controller.simulator.TestDevice;
import pass.controller.support.Postgres;
import pass.controller.support.TestController;
import pass.controller.tenants.Tenant;
import picocli.CommandLine;

class ReplicasTest {
  private static String database;
  private static TestController one;
  private static TestController two;

  @BeforeAll
  static void startBothAtOnce() {
    database = "--database=" + Postgres.shared().newDatabase();
    List<TestController> both = TestController.startTwoAtOnce(database);
    one = both.get(0);
    two = both.get(1);
  }

  @AfterAll
  static void stop() {
    if (one != null) {
      one.close();
      two.close();
    }
  }

  @Test
  void theyShareOneAuthority() {
    assertThat(one.bean(Authority.class).pem()).isEqualTo(two.bean(Authority.class).pem());
  }

  @Test
  void oneWaitsForAnAgentOfTheOther() throws Exception {
    var desk = new Desk(one);
    try (var device = TestDevice.enrol(one);
        Peer peer = device.via(two).connect()) {
      Tenant tenant = desk.tenantOn(device.name());
      peer.applyNextGroup();
      long revision = desk.putPolicy(tenant, "web");
      var waiting =
          CompletableFuture.supplyAsync(
              () -> desk.rollout().await(revision, tenant.uid(), PATIENCE).get(0));
      peer.applyNextGroup(new Bodies.Note(tenant.name(), "too many entries"));
      assertThat(waiting.get().applied()).isEqualTo(revision);
      assertThat(waiting.get().errors()).containsExactly("too many entries");

      try (Peer moved = device.hello(revision)) {
        assertThat(told(moved.nextGroup())).containsExactly("keep");
        assertRefused("replaced", peer::nextGroup);
        eventually(() -> isConnected(device));
      }
    }
  }

  @Test
  void revokingOnOneEndsTheConnectionToTheOther() throws Exception {
    try (var device = TestDevice.enrol(one);
        Peer peer = device.via(two).connect()) {
      one.operator().post(device.path("/revoke"), "").expect(200);
      assertRefused("revoked", peer::nextGroup);
    }
  }

  @Test
  void agentsOfAKilledReplicaFailOverOrCountAsGone() throws Exception {
    List<String> arguments = TestController.usualArguments();
    Process doomed = startProcess(arguments);
    List<InetSocketAddress> both = List.of(southbound(arguments), one.flags().southbound);
    try (var mover = TestDevice.enrol(one);
        var stayer = TestDevice.enrol(one);
        var stayerAgent = new SimulatedAgent(both.subList(0, 1), stayer.identity())) {
      eventually(() -> stayerAgent.connections() == 1 && isConnected(stayer));
      try (var agent = new SimulatedAgent(both, mover.identity())) {
        agent.raiseAlerts(Integer.MAX_VALUE);
        eventually(() -> agent.stored() > 1000);
        doomed.destroyForcibly().waitFor();
        long sent = agent.stopAlerts();
        var desk = new Desk(two);
        long revision = desk.putPolicy(desk.tenantOn(mover.name()), "web");
        eventually(() -> agent.revision() == revision && agent.stored() == sent);
        var export = two.operator().get("/operator/alerts/export?device=" + mover.name());
        assertThat(export.expect(200).text().lines().count()).isEqualTo(sent);
        eventually(() -> !isConnected(stayer));
        assertThat(isConnected(mover)).isTrue();
      }
    } finally {
      doomed.destroyForcibly();
    }
  }

  @Test
  void aReplicaWithoutItsDatabaseSendsItsAgentsAwayUntilThatIsBack() throws Exception {
    var postgres = new Postgres();
    try (var lonely = TestController.start(List.of("--database=" + postgres.newDatabase()))) {
      TestDevice device = TestDevice.enrol(lonely);
      try (Peer peer = device.connect()) {
        postgres.stop();
        assertRefused("busy", peer::nextGroup);
      }
      postgres.start();
      try (var agent = new SimulatedAgent(List.of(lonely.flags().southbound), device.identity())) {
        eventually(() -> agent.connections() > 0);
      }
    } finally {
      postgres.stop();
    }
  }

  private static boolean isConnected(TestDevice device) {
    return two.operator().get(device.path("")).json().get("connected").asBoolean();
  }

  private static Process startProcess(List<String> arguments) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-cp"));
    command.addAll(List.of(System.getProperty("java.class.path"), PassController.class.getName()));
    command.addAll(arguments);
    command.add(database);
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  private static InetSocketAddress southbound(List<String> arguments) {
    var flags = new Flags();
    new CommandLine(flags).parseArgs(arguments.toArray(String[]::new));
    return flags.southbound;
  }
}

package pass.controller.devices;

import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;
import pass.controller.protocol.Bodies;
import pass.controller.store.Signals;
import pass.controller.store.Transactions;
import pass.controller.web.Json;

/** The columns of {@code devices} that its connection writes. */
@Component
final class LinkTable {
  static final String TOPIC = "devices";

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Signals signals;
  private final Replicas replicas;
  private final DesiredState desired;

  LinkTable(
      JdbcClient jdbc,
      Transactions transactions,
      Signals signals,
      Replicas replicas,
      DesiredState desired) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.signals = signals;
    this.replicas = replicas;
    this.desired = desired;
  }

  List<Device> enrolled() {
    return jdbc.sql("SELECT * FROM devices WHERE credential IS NOT NULL")
        .query(Device::read)
        .list();
  }

  /**
   * Believes the agent's revision only if it is the one on record. A database restored from a
   * backup hands out the same numbers again, for other changes.
   */
  Optional<Device> open(String credential, Bodies.Hello hello, String address) {
    return transactions.write(
        () -> {
          tellOthers();
          return jdbc.sql(
                  """
                  UPDATE devices SET link = link + 1, replica = :replica, last_seen = :now,
                    address = :address, agent = :agent, target = :target, functions = :functions,
                    applied = CASE WHEN applied = :revision THEN applied ELSE 0 END
                  WHERE credential = :credential RETURNING *""")
              .param("replica", replicas.self)
              .param("now", System.currentTimeMillis())
              .param("address", address)
              .param("agent", hello.agent())
              .param("target", hello.target())
              .param("functions", Json.text(hello.functions()))
              .param("revision", desired.history().equals(hello.history()) ? hello.revision() : 0)
              .param("credential", credential)
              .query(Device::read)
              .optional();
        });
  }

  void save(List<Link> links) {
    transactions.run(
        () -> {
          links.forEach(this::save);
          tellOthers();
        });
  }

  private void save(Link link) {
    Progress progress = link.progress();
    jdbc.sql(
            """
            UPDATE devices SET replica = ?, last_seen = ?, function_states = ?,
              applied = ?, errors = ?, warnings = ?
            WHERE id = ? AND link = ?""")
        .param(link.connected() ? replicas.self : null)
        .params(System.currentTimeMillis(), Json.text(link.states()))
        .params(progress.applied(), Json.text(progress.errors()), Json.text(progress.warnings()))
        .params(link.device(), link.number)
        .update();
  }

  private void tellOthers() {
    if (replicas.mayBeOthers) {
      signals.raise(TOPIC);
    }
  }
}

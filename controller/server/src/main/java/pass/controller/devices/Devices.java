package pass.controller.devices;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.authority.Authority;
import pass.controller.store.Signals;
import pass.controller.store.Transactions;
import pass.controller.web.Hashes;
import pass.controller.web.Problem;

/** What an operator does to devices. */
@Component
public final class Devices {
  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Signals signals;
  private final Audit audit;
  private final Authority authority;
  private final Presence presence;
  private final Functions functions;

  Devices(
      JdbcClient jdbc,
      Transactions transactions,
      Signals signals,
      Audit audit,
      Authority authority,
      Presence presence,
      Functions functions) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.signals = signals;
    this.audit = audit;
    this.authority = authority;
    this.presence = presence;
    this.functions = functions;
  }

  public Optional<Long> idOf(String name) {
    return find(name).map(Device::id);
  }

  Device named(String name) {
    return find(name).orElseThrow(() -> Problem.notFound("device", name));
  }

  List<Device> after(String name, int most) {
    return jdbc.sql("SELECT * FROM devices WHERE name > ? ORDER BY name LIMIT ?")
        .params(name, most)
        .query(Device::read)
        .list();
  }

  /** Returns its enrolment token. */
  String create(Caller caller, String name, Duration tokenLife) {
    return audited(
        caller,
        "device.create",
        name,
        () -> {
          if (jdbc.sql("INSERT INTO devices (name, created) VALUES (?, ?) ON CONFLICT DO NOTHING")
                  .params(name, System.currentTimeMillis())
                  .update()
              == 0) {
            throw Problem.conflict("there is already a device \"%s\"".formatted(name));
          }
          return newToken(name, tokenLife);
        });
  }

  String replaceToken(Caller caller, String name, Duration life) {
    return audited(caller, "device.token", name, () -> newToken(named(name).name(), life));
  }

  void revoke(Caller caller, String name) {
    String sql =
        """
        UPDATE devices SET revoked = TRUE, credential = NULL, certificate_expires = NULL,
          token_hash = NULL, token_expires = NULL, token_key = NULL, replica = NULL
        WHERE id = ?""";
    cutOff(caller, "device.revoke", name, () -> jdbc.sql(sql).param(named(name).id()).update());
  }

  void delete(Caller caller, String name) {
    cutOff(
        caller,
        "device.delete",
        name,
        () -> {
          Device device = named(name);
          functions.removeAll(device);
          return jdbc.sql("DELETE FROM devices WHERE id = ?").param(device.id()).update();
        });
  }

  private Optional<Device> find(String name) {
    return jdbc.sql("SELECT * FROM devices WHERE name = ?")
        .param(name)
        .query(Device::read)
        .optional();
  }

  private String newToken(String name, Duration life) {
    String secret = Hashes.randomHex(20);
    jdbc.sql(
            "UPDATE devices SET token_hash = ?, token_expires = ?, token_key = NULL WHERE name = ?")
        .params(Hashes.sha256(secret), System.currentTimeMillis() + life.toMillis(), name)
        .update();
    return authority.enrolmentToken(secret);
  }

  private void cutOff(Caller caller, String action, String name, Supplier<?> change) {
    transactions.run(
        () -> {
          audited(caller, action, name, change);
          signals.raise(LinkTable.TOPIC);
        });
    presence.catchUp();
  }

  private <T> T audited(Caller caller, String action, String name, Supplier<T> change) {
    return transactions.write(
        () -> {
          T result = change.get();
          audit.record(caller, Space.OPERATOR, action, name);
          return result;
        });
  }
}

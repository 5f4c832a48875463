package pass.controller.devices;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.authority.Authority;
import pass.controller.authority.SigningRequest;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.store.Signals;
import pass.controller.store.Transactions;
import pass.controller.web.Hashes;

/** Gives devices their certificates. */
@Component
public final class Enrolments {
  /** The first key to use a token gets a new credential, which ends every earlier certificate. */
  private static final String USE_TOKEN =
      """
      UPDATE devices SET token_key = :key, revoked = FALSE,
        credential = CASE WHEN token_key IS NULL THEN :credential ELSE credential END,
        replica = CASE WHEN token_key IS NULL THEN NULL ELSE replica END
      WHERE token_hash = :hash AND token_expires > :now AND (token_key IS NULL OR token_key = :key)
      RETURNING *""";

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Signals signals;
  private final Authority authority;
  private final Presence presence;
  private final Audit audit;

  Enrolments(
      JdbcClient jdbc,
      Transactions transactions,
      Signals signals,
      Authority authority,
      Presence presence,
      Audit audit) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.signals = signals;
    this.authority = authority;
    this.presence = presence;
    this.audit = audit;
  }

  public Bodies.Enrolled enrol(Bodies.Enrol request, String address) {
    String hash = Hashes.sha256(request.secret());
    // A stranger gets neither the lock for writing nor our time for checking a signature.
    if (jdbc.sql("SELECT id FROM devices WHERE token_hash = ?")
        .param(hash)
        .query()
        .listOfRows()
        .isEmpty()) {
      throw badToken();
    }
    SigningRequest signing = SigningRequest.read(request.csr());
    Bodies.Enrolled enrolled = transactions.write(() -> useToken(hash, signing, address));
    presence.catchUp();
    return enrolled;
  }

  /** The earlier certificate stays good until it expires, since this reply may be lost. */
  public Bodies.Renewed renew(Link link, Bodies.Renew request) {
    SigningRequest signing = SigningRequest.read(request.csr());
    return new Bodies.Renewed(
        transactions.write(() -> certify(link.name(), link.credential, signing)));
  }

  private Bodies.Enrolled useToken(String hash, SigningRequest signing, String address) {
    Device device =
        jdbc.sql(USE_TOKEN)
            .param("key", signing.keyHash())
            .param("credential", Hashes.randomHex(16))
            .param("hash", hash)
            .param("now", System.currentTimeMillis())
            .query(Device::read)
            .optional()
            .orElseThrow(Enrolments::badToken);
    String certificate = certify(device.name(), device.credential(), signing);
    var agent = new Caller("agent at " + address, Role.VIEWER, 0);
    audit.record(agent, Space.OPERATOR, "device.enrol", device.name());
    signals.raise(LinkTable.TOPIC);
    return new Bodies.Enrolled(device.id(), device.name(), certificate, authority.pem());
  }

  private String certify(String name, String credential, SigningRequest signing) {
    Authority.Issued issued = authority.issue(name, credential, signing);
    if (jdbc.sql("UPDATE devices SET certificate_expires = ? WHERE credential = ?")
            .params(issued.expires().toEpochMilli(), credential)
            .update()
        == 0) {
      throw Presence.revoked();
    }
    return issued.pem();
  }

  private static Fault badToken() {
    return new Fault(Fault.Code.TOKEN, "the token is unknown, used or expired: ask for a new one");
  }
}

package pass.controller.devices;

import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.RetentionClock;
import pass.controller.store.Transactions;

/**
 * --new-authority, for a key that has leaked. The old key cannot vouch for its successor, so each
 * device enrols again.
 */
public final class NewAuthority {
  private NewAuthority() {}

  /** The next start makes the new key. Returns how many devices need a token. */
  public static int discardOld(Flags flags) {
    Database.requireFile(flags);
    try (Database database = new Database(flags)) {
      JdbcClient jdbc = JdbcClient.create(database.pool());
      Transactions transactions = new Transactions(database);
      Audit audit = new Audit(jdbc, transactions, new RetentionClock());
      return transactions.write(
          () -> {
            jdbc.sql("DELETE FROM authority").update();
            audit.record(Caller.SYSTEM, Space.OPERATOR, "authority.replace", "authority");
            return jdbc.sql(
                    """
                    UPDATE devices SET credential = NULL, certificate_expires = NULL,
                      token_hash = NULL, token_expires = NULL, token_key = NULL
                    WHERE NOT revoked""")
                .update();
          });
    }
  }
}

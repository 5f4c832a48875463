package pass.controller.tokens;

import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.RetentionClock;
import pass.controller.store.Transactions;

/** --new-operator-token: who can reach the database can get back in. */
public final class Recovery {
  private Recovery() {}

  public static String newOperatorToken(Flags flags) {
    Database.requireFile(flags);
    try (Database database = new Database(flags)) {
      JdbcClient jdbc = JdbcClient.create(database.pool());
      Transactions transactions = new Transactions(database);
      return new Tokens(jdbc, transactions, new Audit(jdbc, transactions, new RetentionClock()))
          .issue(Caller.SYSTEM, Space.OPERATOR, "recovery", Role.OPERATOR, null)
          .token();
    }
  }
}

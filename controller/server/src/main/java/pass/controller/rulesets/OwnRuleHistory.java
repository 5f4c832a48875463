package pass.controller.rulesets;

import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Which own rules a tenant had at each revision that it can roll back to. */
@Component
final class OwnRuleHistory {
  /**
   * Each is a revision of the tenant's, which has 100. The oldest of those may rest on one more.
   */
  private static final int KEPT = 101;

  private final JdbcClient jdbc;
  private final RuleTexts texts;

  OwnRuleHistory(JdbcClient jdbc, RuleTexts texts) {
    this.jdbc = jdbc;
    this.texts = texts;
  }

  /** {@code digest} is null for no rules. */
  void add(long tenant, long revision, String digest) {
    jdbc.sql("INSERT INTO own_rule_history VALUES (?, ?, ?)")
        .params(tenant, revision, digest)
        .update();
    jdbc.sql(
            """
            DELETE FROM own_rule_history WHERE tenant = ? AND revision <= (
              SELECT revision FROM own_rule_history WHERE tenant = ?
              ORDER BY revision DESC LIMIT 1 OFFSET ?)
            RETURNING coalesce(digest, '')""")
        .params(tenant, tenant, KEPT)
        .query(String.class)
        .list()
        .forEach(texts::discard);
  }

  /** Empty if it had none. */
  Optional<String> digestAt(long tenant, long revision) {
    return jdbc.sql(
            """
            SELECT digest FROM own_rule_history WHERE tenant = ? AND revision <= ?
            ORDER BY revision DESC LIMIT 1""")
        .params(tenant, revision)
        .query(String.class)
        .optional();
  }

  boolean hasAny(long tenant) {
    return jdbc.sql("SELECT 1 FROM own_rule_history WHERE tenant = ? LIMIT 1")
        .param(tenant)
        .query(Integer.class)
        .optional()
        .isPresent();
  }

  void forget(long tenant) {
    jdbc.sql("DELETE FROM own_rule_history WHERE tenant = ?").param(tenant).update();
  }
}

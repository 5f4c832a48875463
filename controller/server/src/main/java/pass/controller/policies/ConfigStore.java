package pass.controller.policies;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.tenants.TenantDeleted;
import pass.controller.tenants.Terms;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.node.ObjectNode;

/** The stored {@link Holdings}. */
@Component
final class ConfigStore {
  private static final String SELECT =
      "SELECT configs.*, name, terms FROM configs LEFT JOIN tenants ON uid = tenant ";

  private final JdbcClient jdbc;

  ConfigStore(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  Holdings load(Space space) {
    return jdbc.sql(SELECT + "WHERE tenant = ?")
        .param(space.uid())
        .query(ConfigStore::read)
        .optional()
        .orElseThrow(() -> Problem.notFound("tenant", space.name()));
  }

  List<Holdings> tenants() {
    return jdbc.sql(SELECT + "WHERE tenant > 0 ORDER BY tenant").query(ConfigStore::read).list();
  }

  /** Empty if the space does not exist. */
  Optional<Long> revision(Space space) {
    return jdbc.sql("SELECT revision FROM configs WHERE tenant = ?")
        .param(space.uid())
        .query(Long.class)
        .optional();
  }

  boolean isCurrent(Holdings holdings) {
    return revision(holdings.space()).equals(Optional.of(holdings.revision()));
  }

  void save(Holdings holdings, long revision, int entries, Set<String> ruleSets) {
    jdbc.sql(
            """
            INSERT INTO configs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (tenant) DO UPDATE
            SET revision = excluded.revision, entries = excluded.entries, config = excluded.config,
                rule_sets = excluded.rule_sets, own_rules = excluded.own_rules
            """)
        .params(holdings.space().uid(), revision, entries, " " + String.join(" ", ruleSets) + " ")
        .params(holdings.hasOwnRules(), Json.text(holdings.config()))
        .update();
  }

  List<Holdings> usersOf(String ruleSet) {
    return jdbc.sql(SELECT + "WHERE replace(rule_sets, ?, '') <> rule_sets ORDER BY tenant")
        .param(" " + ruleSet + " ")
        .query(ConfigStore::read)
        .list();
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    jdbc.sql("DELETE FROM configs WHERE tenant = ?").param(tenant.uid()).update();
  }

  private static Holdings read(ResultSet row, int number) throws SQLException {
    String terms = row.getString("terms");
    return new Holdings(
        new Space(row.getLong("tenant"), row.getString("name")),
        terms == null ? null : Json.MAPPER.readValue(terms, Terms.class),
        new Config((ObjectNode) Json.parse(row.getString("config"))),
        row.getBoolean("own_rules"),
        row.getLong("revision"));
  }
}

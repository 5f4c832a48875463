package pass.controller.rulesets;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.tenants.TenantDeleted;
import pass.controller.web.Json;

/**
 * The stored datasets. Devices get each as a rule set whose name has a slash. Write within {@link
 * RuleSetTable#locked}.
 */
@Component
final class DatasetTable {
  private final JdbcClient jdbc;
  private final DesiredState desired;
  private final RuleTexts texts;

  DatasetTable(JdbcClient jdbc, DesiredState desired, RuleTexts texts) {
    this.jdbc = jdbc;
    this.desired = desired;
    this.texts = texts;
  }

  Optional<Dataset> find(Space space, String name) {
    return jdbc.sql("SELECT * FROM datasets WHERE tenant = ? AND name = ?")
        .params(space.uid(), name)
        .query(DatasetTable::read)
        .optional();
  }

  List<Dataset> after(Space space, String name, int most) {
    return jdbc.sql("SELECT * FROM datasets WHERE tenant = ? AND name > ? ORDER BY name LIMIT ?")
        .params(space.uid(), name, most)
        .query(DatasetTable::read)
        .list();
  }

  List<Dataset> all(Space space) {
    return after(space, "", Integer.MAX_VALUE);
  }

  void put(Space space, Dataset set, byte[] packed) {
    Optional<Dataset> before = find(space, set.name());
    texts.store(set.digest(), packed);
    jdbc.sql(
            """
            INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, name)
            DO UPDATE SET type = excluded.type, digest = excluded.digest, updated = excluded.updated,
              value_count = excluded.value_count, byte_count = excluded.byte_count""")
        .params(
            space.uid(),
            set.name(),
            set.type().name(),
            set.digest(),
            set.values(),
            set.bytes(),
            set.updated().toEpochMilli())
        .update();
    before.map(Dataset::digest).ifPresent(texts::discard);
    String key = key(space, set);
    desired.put(
        ObjectType.RULE_SET,
        key,
        space.uid(),
        Json.object().put("name", key).put("digest", set.digest()));
  }

  void delete(Space space, Dataset set) {
    jdbc.sql("DELETE FROM datasets WHERE tenant = ? AND name = ?")
        .params(space.uid(), set.name())
        .update();
    texts.discard(set.digest());
    desired.delete(ObjectType.RULE_SET, key(space, set), space.uid());
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    var space = new Space(tenant.uid(), tenant.name());
    all(space).forEach(set -> delete(space, set));
  }

  private static String key(Space space, Dataset set) {
    return (space.isOperator() ? "" : space.name()) + "/" + set.name();
  }

  private static Dataset read(ResultSet row, int number) throws SQLException {
    return new Dataset(
        row.getString("name"),
        Dataset.Type.valueOf(row.getString("type")),
        row.getLong("value_count"),
        row.getLong("byte_count"),
        row.getString("digest"),
        Instant.ofEpochMilli(row.getLong("updated")));
  }
}

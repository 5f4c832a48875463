package pass.controller.rulesets;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.store.Transactions;
import pass.controller.web.Json;

/** The stored sets, and their objects in the desired state. Write within {@link #locked}. */
@Component
final class RuleSetTable {
  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final DesiredState desired;
  private final RuleTexts texts;
  private final RuleResults results;

  RuleSetTable(
      JdbcClient jdbc,
      Transactions transactions,
      DesiredState desired,
      RuleTexts texts,
      RuleResults results) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.desired = desired;
    this.texts = texts;
    this.results = results;
  }

  <T> T locked(Supplier<T> work) {
    return transactions.write(
        () -> {
          desired.lock();
          return work.get();
        });
  }

  Optional<RuleSet> find(long tenant, String name) {
    return jdbc.sql("SELECT * FROM rule_sets WHERE tenant = ? AND name = ?")
        .params(tenant, name)
        .query(RuleSetTable::read)
        .optional();
  }

  List<RuleSet> sharedAfter(String name, int most) {
    return jdbc.sql("SELECT * FROM rule_sets WHERE tenant = 0 AND name > ? ORDER BY name LIMIT ?")
        .params(name, most)
        .query(RuleSetTable::read)
        .list();
  }

  /** Saves what does not concern devices. */
  void save(RuleSet set) {
    jdbc.sql(
            """
            INSERT INTO rule_sets VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, name)
            DO UPDATE SET is_strict = excluded.is_strict, digest = excluded.digest,
              summary = excluded.summary, updated = excluded.updated""")
        .params(
            set.tenant(),
            set.name(),
            set.isStrict(),
            set.digest(),
            Json.text(set.summary()),
            set.updated().toEpochMilli())
        .update();
  }

  /** The same content makes no revision, though its results may differ with the variables. */
  void publish(RuleSet before, RuleSet set, Prepared prepared) {
    texts.store(set.digest(), prepared.files());
    save(set);
    results.save(set, prepared.results());
    if (!set.digest().equals(before.digest())) {
      texts.release(before.digest());
      var object = Json.object().put("name", set.name()).put("digest", set.digest());
      desired.put(ObjectType.RULE_SET, set.name(), set.tenant(), object);
    }
  }

  void delete(RuleSet set) {
    jdbc.sql("DELETE FROM rule_sets WHERE tenant = ? AND name = ?")
        .params(set.tenant(), set.name())
        .update();
    if (set.digest() != null) {
      texts.release(set.digest());
      desired.delete(ObjectType.RULE_SET, set.name(), set.tenant());
    }
  }

  private static RuleSet read(ResultSet row, int number) throws SQLException {
    return new RuleSet(
        row.getLong("tenant"),
        row.getString("name"),
        row.getBoolean("is_strict"),
        row.getString("digest"),
        Json.MAPPER.readValue(row.getString("summary"), Summary.class),
        Instant.ofEpochMilli(row.getLong("updated")));
  }
}

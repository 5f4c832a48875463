package pass.controller.desired;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.store.Signals;
import pass.controller.store.Transactions;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the devices should hold. Changes are made within {@link Transactions#write}, and all those
 * of one transaction share one new revision.
 */
@Component
public final class DesiredState {
  /** The key under which a transaction notes its revision. */
  public static final String REVISION = "revision";

  private static final String TOPIC = "desired";
  private static final int REVISIONS_WITH_DELETIONS = 100_000;
  private static final String SELECT =
      "SELECT o.*, p.devices FROM desired_objects o LEFT JOIN placements p USING (tenant) ";

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Signals signals;
  private final String history;

  DesiredState(JdbcClient jdbc, Transactions transactions, Signals signals) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.signals = signals;
    transactions.run(
        () ->
            jdbc.sql("UPDATE head SET history = ? WHERE history = ''")
                .param(Hashes.randomHex(16))
                .update());
    history = jdbc.sql("SELECT history FROM head").query(String.class).single();
  }

  public String history() {
    return history;
  }

  public long revision() {
    return jdbc.sql("SELECT revision FROM head").query(Long.class).single();
  }

  /** That of the last change to a tenant's objects or, for 0, to those of no tenant. */
  public long revisionOf(long tenant) {
    return jdbc.sql("SELECT coalesce(max(revision), 0) FROM desired_objects WHERE tenant = ?")
        .param(tenant)
        .query(Long.class)
        .single();
  }

  /** Called after each commit of any replica, and sometimes for nothing. See {@link Signals}. */
  public void listen(Runnable listener) {
    signals.listen(TOPIC, listener);
  }

  /** Shuts out other changes until this write ends. Call it before reading what yours rests on. */
  public void lock() {
    transactions.once(
        this, Integer.class, () -> jdbc.sql("UPDATE head SET horizon = horizon").update());
  }

  /** The revision of this write, which is taken, with the lock, on the first call. */
  public long advance() {
    return transactions.once(
        REVISION,
        Long.class,
        () -> {
          signals.raise(TOPIC);
          return jdbc.sql("UPDATE head SET revision = revision + 1 RETURNING revision")
              .query(Long.class)
              .single();
        });
  }

  /** {@code body} includes the key. Returns the revision. */
  public long put(ObjectType type, String name, long tenant, JsonNode body) {
    return store(type, name, tenant, false, body);
  }

  /** Deleting a tenant deletes its policies. Returns the revision. */
  public long delete(ObjectType type, String name, long tenant) {
    long revision = advance();
    jdbc.sql("SELECT body FROM desired_objects WHERE tenant = ? AND type = ? AND name = ?")
        .params(tenant, type.code(), name)
        .query(String.class)
        .optional()
        .map(body -> ((ObjectNode) Json.parse(body)).retain("tenant", "name"))
        .ifPresent(key -> store(type, name, tenant, true, key));
    if (type == ObjectType.TENANT) {
      jdbc.sql("DELETE FROM desired_objects WHERE tenant = ? AND type = ?")
          .params(tenant, ObjectType.POLICY.code())
          .update();
      jdbc.sql("DELETE FROM placements WHERE tenant = ?").param(tenant).update();
    }
    return revision;
  }

  /** Moves a tenant. All of its objects count as changed, since a device may lack them. */
  public void place(long tenant, @Nullable Collection<String> devices) {
    jdbc.sql("UPDATE desired_objects SET revision = ? WHERE tenant = ? AND NOT deleted")
        .params(advance(), tenant)
        .update();
    jdbc.sql("DELETE FROM placements WHERE tenant = ?").param(tenant).update();
    if (devices != null) {
      jdbc.sql("INSERT INTO placements VALUES (?, ?)").params(tenant, Json.text(devices)).update();
    }
  }

  /** The names of the devices that a tenant is placed on; empty if it is on all. */
  public Optional<Set<String>> placement(long tenant) {
    return jdbc.sql("SELECT devices FROM placements WHERE tenant = ?")
        .param(tenant)
        .query(String.class)
        .optional()
        .map(DesiredState::names);
  }

  public Delta all() {
    return since(0);
  }

  /** All of the state if {@code revision} is 0, too old, or yet to come. */
  public Delta since(long revision) {
    record Head(long revision, long horizon) {}
    return transactions.read(
        () -> {
          Head head =
              jdbc.sql("SELECT revision, horizon FROM head")
                  .query((row, number) -> new Head(row.getLong(1), row.getLong(2)))
                  .single();
          boolean whole = revision == 0 || revision < head.horizon || revision > head.revision;
          var query =
              whole
                  ? jdbc.sql(SELECT + "WHERE NOT deleted ORDER BY type, tenant, name")
                  : jdbc.sql(SELECT + "WHERE revision > ?").param(revision);
          List<DesiredObject> objects = new ArrayList<>(query.query(DesiredState::read).list());
          // A deleted tenant goes before its namesake comes, and a tenant before its policies.
          objects.sort(
              Comparator.comparing((DesiredObject object) -> !object.deleted())
                  .thenComparing(DesiredObject::type));
          return new Delta(head.revision, whole, objects);
        });
  }

  @Scheduled(initialDelay = 1, fixedDelay = 1, timeUnit = TimeUnit.HOURS)
  void forgetOldDeletions() {
    forgetDeletionsUpTo(revision() - REVISIONS_WITH_DELETIONS);
  }

  void forgetDeletionsUpTo(long horizon) {
    transactions.run(
        () -> {
          jdbc.sql("UPDATE head SET horizon = ? WHERE horizon < ?")
              .params(horizon, horizon)
              .update();
          jdbc.sql("DELETE FROM desired_objects WHERE deleted AND revision <= ?")
              .param(horizon)
              .update();
        });
  }

  private long store(ObjectType type, String name, long tenant, boolean deleted, JsonNode body) {
    long revision = advance();
    jdbc.sql(
            """
            INSERT INTO desired_objects VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (tenant, type, name)
            DO UPDATE SET revision = excluded.revision, deleted = excluded.deleted, body = excluded.body
            """)
        .params(tenant, type.code(), name, revision, deleted, Json.text(body))
        .update();
    return revision;
  }

  private static DesiredObject read(ResultSet row, int number) throws SQLException {
    String devices = row.getString("devices");
    return new DesiredObject(
        ObjectType.withCode(row.getInt("type")),
        row.getLong("tenant"),
        row.getString("name"),
        row.getLong("revision"),
        row.getBoolean("deleted"),
        row.getString("body"),
        devices == null ? null : names(devices));
  }

  private static Set<String> names(String json) {
    return Set.copyOf(List.of(Json.MAPPER.readValue(json, String[].class)));
  }
}

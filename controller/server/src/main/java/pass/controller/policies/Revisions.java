package pass.controller.policies;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.tenants.TenantDeleted;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.databind.node.ObjectNode;

/** The latest configs of each space. */
@Component
final class Revisions {
  /** A list leaves the config out. */
  record Revision(
      long revision, Instant time, String actor, String action, @Nullable Config config) {}

  static final int KEPT = 100;

  private final JdbcClient jdbc;

  Revisions(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  void add(Holdings holdings, long revision, Caller caller, String action) {
    long uid = holdings.space().uid();
    jdbc.sql("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)")
        .params(
            uid,
            revision,
            System.currentTimeMillis(),
            caller.name(),
            action,
            Json.text(holdings.config()))
        .update();
    jdbc.sql(
            """
            DELETE FROM revisions WHERE tenant = ? AND revision <= (
              SELECT revision FROM revisions WHERE tenant = ? ORDER BY revision DESC LIMIT 1 OFFSET ?)
            """)
        .params(uid, uid, KEPT)
        .update();
  }

  /** Newest first. */
  List<Revision> before(Space space, long revision, int most) {
    return jdbc.sql(
            """
            SELECT revision, time, actor, action, NULL AS config FROM revisions
            WHERE tenant = ? AND revision < ? ORDER BY revision DESC LIMIT ?
            """)
        .params(space.uid(), revision, most)
        .query(Revisions::read)
        .list();
  }

  Revision get(Space space, long revision) {
    return jdbc.sql("SELECT * FROM revisions WHERE tenant = ? AND revision = ?")
        .params(space.uid(), revision)
        .query(Revisions::read)
        .optional()
        .orElseThrow(() -> Problem.notFound("stored revision", revision));
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    jdbc.sql("DELETE FROM revisions WHERE tenant = ?").param(tenant.uid()).update();
  }

  private static Revision read(ResultSet row, int number) throws SQLException {
    String config = row.getString("config");
    return new Revision(
        row.getLong("revision"),
        Instant.ofEpochMilli(row.getLong("time")),
        row.getString("actor"),
        row.getString("action"),
        config == null ? null : new Config((ObjectNode) Json.parse(config)));
  }
}

package pass.controller.tenants;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.web.Json;

/** The stored tenants. Changes to them are validated, and made, by {@code tenancy}. */
@Component
public final class Tenants {
  private final JdbcClient jdbc;
  private final ApplicationEventPublisher events;

  Tenants(JdbcClient jdbc, ApplicationEventPublisher events) {
    this.jdbc = jdbc;
    this.events = events;
  }

  public Optional<Tenant> named(String name) {
    return jdbc.sql("SELECT * FROM tenants WHERE name = ?")
        .param(name)
        .query(Tenants::read)
        .optional();
  }

  /** For every request, which has no need of the terms. */
  public Optional<Long> uidOf(String name) {
    return jdbc.sql("SELECT uid FROM tenants WHERE name = ?")
        .param(name)
        .query((row, number) -> row.getLong(1))
        .optional();
  }

  public Optional<Tenant> withUid(long uid) {
    return jdbc.sql("SELECT * FROM tenants WHERE uid = ?")
        .param(uid)
        .query(Tenants::read)
        .optional();
  }

  public List<Tenant> all() {
    return after("", Integer.MAX_VALUE);
  }

  public List<Tenant> after(String name, int most) {
    return jdbc.sql("SELECT * FROM tenants WHERE name > ? ORDER BY name LIMIT ?")
        .params(name, most)
        .query(Tenants::read)
        .list();
  }

  public Tenant insert(String name, Terms terms) {
    return jdbc.sql("INSERT INTO tenants (name, terms, created) VALUES (?, ?, ?) RETURNING *")
        .params(name, Json.text(terms), System.currentTimeMillis())
        .query(Tenants::read)
        .single();
  }

  public void update(long uid, Terms terms) {
    jdbc.sql("UPDATE tenants SET terms = ? WHERE uid = ?").params(Json.text(terms), uid).update();
  }

  public void delete(Tenant tenant) {
    events.publishEvent(new TenantDeleted(tenant.uid(), tenant.name()));
    jdbc.sql("DELETE FROM tenants WHERE uid = ?").param(tenant.uid()).update();
  }

  private static Tenant read(ResultSet row, int number) throws SQLException {
    Terms terms = Json.MAPPER.readValue(row.getString("terms"), Terms.class);
    return new Tenant(
        row.getLong("uid"),
        row.getString("name"),
        terms,
        Instant.ofEpochMilli(row.getLong("created")));
  }
}

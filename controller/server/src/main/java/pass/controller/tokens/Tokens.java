package pass.controller.tokens;

import io.swagger.v3.oas.annotations.media.Schema;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Authenticator;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.store.Transactions;
import pass.controller.web.Hashes;
import pass.controller.web.Problem;

/** API tokens. A secret has 256 random bits, so a plain hash of it is safe to store. */
@Component
public final class Tokens implements Authenticator {
  /** A new token. Its secret is shown this once. */
  @Schema(name = "IssuedToken")
  public record Issued(
      long id,
      String name,
      Role role,
      @Nullable String tenant,
      Instant created,
      @Nullable Instant expires,
      String token) {}

  private static final String PREFIX = "pass_";
  private static final String SELECT =
      """
      SELECT id, tokens.name, role, tenant, tenants.name AS tenant_name, tokens.created, expires
      FROM tokens LEFT JOIN tenants ON uid = tenant
      """;

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Audit audit;

  public Tokens(JdbcClient jdbc, Transactions transactions, Audit audit) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.audit = audit;
  }

  @Override
  public Optional<Caller> authenticate(String secret) {
    if (!secret.startsWith(PREFIX)) {
      return Optional.empty();
    }
    return jdbc.sql(SELECT + "WHERE hash = ?")
        .param(Hashes.sha256(secret))
        .query(
            (row, number) -> {
              Token token = read(row, number);
              if (token.expires() != null && !token.expires().isAfter(Instant.now())) {
                throw new Problem(
                    HttpStatus.UNAUTHORIZED, "this token expired at " + token.expires());
              }
              return new Caller(
                  label(token.name(), token.id()), token.role(), row.getLong("tenant"));
            })
        .optional();
  }

  public Issued issue(Caller by, Space space, String name, Role role, @Nullable Instant expires) {
    String secret = PREFIX + Hashes.randomHex(32);
    Instant now = Instant.ofEpochMilli(System.currentTimeMillis());
    return transactions.write(
        () -> {
          long id =
              jdbc.sql(
                      """
                      INSERT INTO tokens (hash, name, role, tenant, created, expires)
                      VALUES (?, ?, ?, ?, ?, ?) RETURNING id
                      """)
                  .params(Hashes.sha256(secret), name, role.name())
                  .param(space.isOperator() ? null : space.uid())
                  .params(now.toEpochMilli(), expires == null ? null : expires.toEpochMilli())
                  .query(Long.class)
                  .single();
          audit.record(by, space, "token.create", label(name, id));
          return new Issued(id, name, role, space.name(), now, expires, secret);
        });
  }

  /** The operator's space holds every token. */
  List<Token> after(Space space, long id, int most) {
    return jdbc.sql(SELECT + "WHERE (? OR tenant = ?) AND id > ? ORDER BY id LIMIT ?")
        .params(space.isOperator(), space.uid(), id, most)
        .query(Tokens::read)
        .list();
  }

  Token get(Space space, long id) {
    return after(space, id - 1, 1).stream()
        .filter(token -> token.id() == id)
        .findAny()
        .orElseThrow(() -> Problem.notFound("token", id));
  }

  void revoke(Caller by, Space space, long id) {
    transactions.run(
        () -> {
          Token token = get(space, id);
          jdbc.sql("DELETE FROM tokens WHERE id = ? RETURNING coalesce(tenant, 0)")
              .param(id)
              .query(Long.class)
              .optional()
              .map(uid -> new Space(uid, token.tenant()))
              .ifPresent(owner -> audit.record(by, owner, "token.delete", label(token.name(), id)));
        });
  }

  private static String label(String name, long id) {
    return name + " (token " + id + ")";
  }

  private static Token read(ResultSet row, int number) throws SQLException {
    return new Token(
        row.getLong("id"),
        row.getString("name"),
        Role.valueOf(row.getString("role")),
        row.getString("tenant_name"),
        Instant.ofEpochMilli(row.getLong("created")),
        row.getObject("expires") == null ? null : Instant.ofEpochMilli(row.getLong("expires")));
  }
}

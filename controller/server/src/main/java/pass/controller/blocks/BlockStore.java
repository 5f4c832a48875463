package pass.controller.blocks;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.tenants.TenantDeleted;

/** The stored blocks, and their policies in the desired state. */
@Component
final class BlockStore {
  private final JdbcClient jdbc;
  private final DesiredState desired;

  BlockStore(JdbcClient jdbc, DesiredState desired) {
    this.jdbc = jdbc;
    this.desired = desired;
  }

  List<Block> after(Space space, String id, int most) {
    return jdbc.sql("SELECT * FROM blocks WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?")
        .params(space.uid(), id, most)
        .query(BlockStore::read)
        .list();
  }

  Optional<Block> find(Space space, String id) {
    return jdbc.sql("SELECT * FROM blocks WHERE tenant = ? AND id = ?")
        .params(space.uid(), id)
        .query(BlockStore::read)
        .optional();
  }

  List<Map.Entry<Space, Block>> expiredBy(Instant time) {
    return jdbc.sql(
            "SELECT blocks.*, name FROM blocks LEFT JOIN tenants ON uid = tenant WHERE expires <= ? LIMIT 1000")
        .param(time.toEpochMilli())
        .query(
            (row, number) ->
                Map.entry(
                    new Space(row.getLong("tenant"), row.getString("name")), read(row, number)))
        .list();
  }

  void put(Space space, Block block) {
    jdbc.sql(
            """
            INSERT INTO blocks VALUES (?, ?, ?, ?, ?) ON CONFLICT (tenant, id)
            DO UPDATE SET reason = excluded.reason, expires = excluded.expires
            """)
        .params(
            space.uid(),
            block.id(),
            block.address(),
            block.reason(),
            block.expires().toEpochMilli())
        .update();
    Block.policies(block.id(), block.address())
        .forEach(
            (name, policy) -> {
              if (!space.isOperator()) {
                policy.put("tenant", space.name());
              }
              policy.put("expires", block.expires().getEpochSecond());
              desired.put(ObjectType.POLICY, name, space.uid(), policy);
            });
  }

  void delete(Space space, Block block) {
    jdbc.sql("DELETE FROM blocks WHERE tenant = ? AND id = ?")
        .params(space.uid(), block.id())
        .update();
    for (String name : Block.policies(block.id(), block.address()).keySet()) {
      desired.delete(ObjectType.POLICY, name, space.uid());
    }
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    jdbc.sql("DELETE FROM blocks WHERE tenant = ?").param(tenant.uid()).update();
  }

  private static Block read(ResultSet row, int number) throws SQLException {
    return new Block(
        row.getString("id"),
        row.getString("address"),
        row.getString("reason"),
        Instant.ofEpochMilli(row.getLong("expires")));
  }
}

package pass.controller.policies;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.web.Problem;

/** Keeps a space within its quota of table entries, and all spaces within a device's table. */
@Component
public final class Capacity {
  public static final int DEVICE_ENTRIES = 100_000;
  private static final int ENTRIES_OF_A_BLOCK = 2;

  private final JdbcClient jdbc;

  Capacity(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  public void checkOneMoreBlock(Holdings holdings) {
    int stored = stored(holdings.space());
    check(holdings, stored + ENTRIES_OF_A_BLOCK);
  }

  /** {@code entries} is what the policies are to take. */
  void check(Holdings holdings, int entries) {
    long uid = holdings.space().uid();
    long own =
        entries + ENTRIES_OF_A_BLOCK * sum("SELECT count(*) FROM blocks WHERE tenant = ?", uid);
    if (holdings.terms() != null && own > holdings.terms().quota().entries()) {
      throw Problem.invalid(
          null,
          "policies and blocks would take %d entries, and the quota is %d"
              .formatted(own, holdings.terms().quota().entries()));
    }
    if (entries > stored(holdings.space()) && own + ofOthers(uid) > DEVICE_ENTRIES) {
      throw Problem.invalid(
          null,
          "a device has room for %d entries, and they would run out".formatted(DEVICE_ENTRIES));
    }
  }

  // Those on every device, each with its default. A device itself reports if placed ones overfill
  // it.
  private long ofOthers(long uid) {
    String others = " WHERE tenant <> ? AND tenant NOT IN (SELECT tenant FROM placements)";
    return 1
        + sum("SELECT sum(entries + 1) FROM configs" + others, uid)
        + ENTRIES_OF_A_BLOCK * sum("SELECT count(*) FROM blocks" + others, uid);
  }

  private int stored(Space space) {
    return (int) sum("SELECT sum(entries) FROM configs WHERE tenant = ?", space.uid());
  }

  private long sum(String query, long uid) {
    return jdbc.sql(query).param(uid).query((row, number) -> row.getLong(1)).single();
  }
}

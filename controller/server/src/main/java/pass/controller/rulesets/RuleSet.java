package pass.controller.rulesets;

import java.time.Instant;

/**
 * A shared set, or a tenant's own rules.
 *
 * @param tenant its uid, or zero for a shared set
 * @param digest null until it has content
 */
record RuleSet(
    long tenant, String name, boolean isStrict, String digest, Summary summary, Instant updated) {
  static final String OWN_PREFIX = "tenant.";

  static RuleSet empty(long tenant, String name, boolean isStrict) {
    return new RuleSet(tenant, name, isStrict, null, Summary.EMPTY, now());
  }

  RuleSet with(Checked checked) {
    String fresh = checked.content().digest();
    Instant time = fresh.equals(digest) ? updated : now();
    return new RuleSet(tenant, name, isStrict, fresh, checked.summary(), time);
  }

  RuleSet withStrict(boolean strict) {
    return new RuleSet(tenant, name, strict, digest, summary, updated);
  }

  private static Instant now() {
    return Instant.ofEpochMilli(System.currentTimeMillis());
  }
}

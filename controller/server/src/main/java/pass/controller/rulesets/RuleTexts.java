package pass.controller.rulesets;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * The content of rule sets and datasets, stored once for each digest in the database that replicas
 * share.
 */
@Component
public final class RuleTexts {
  /** A device that was told of a digest a moment ago may yet ask for it. */
  static final Duration GRACE = Duration.ofHours(1);

  private final JdbcClient jdbc;

  RuleTexts(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  /** In the order of their names. Whether a device may have them is the caller's to decide. */
  public Optional<List<RuleFile>> files(String digest) {
    return content(digest).map(Content::files);
  }

  Optional<Content> content(String digest) {
    return jdbc.sql("SELECT files FROM rule_contents WHERE digest = ?")
        .param(digest.replace('\0', ' '))
        .query((row, number) -> row.getBytes(1))
        .optional()
        .map(packed -> Content.unpack(digest, packed));
  }

  /** Within a write that holds the lock of the desired state, as are all changes here. */
  void store(String digest, byte[] packed) {
    if (!touch(digest)) {
      jdbc.sql("INSERT INTO rule_contents VALUES (?, ?)").params(digest, packed).update();
      jdbc.sql("INSERT INTO rule_content_uses VALUES (?, ?)")
          .params(digest, System.currentTimeMillis())
          .update();
    }
  }

  /** Starts the grace period of what a set no longer holds, which may be null. */
  void release(String digest) {
    if (digest != null) {
      touch(digest);
    }
  }

  /** Removes it now, unless it is held: within the grace period, a tenant could fill the disk. */
  void discard(String digest) {
    jdbc.sql(
            """
            DELETE FROM rule_contents WHERE digest = :digest
            AND NOT EXISTS (SELECT 1 FROM rule_sets WHERE digest = :digest)
            AND NOT EXISTS (SELECT 1 FROM datasets WHERE digest = :digest)
            AND NOT EXISTS (SELECT 1 FROM own_rule_history WHERE digest = :digest)""")
        .param("digest", digest)
        .update();
  }

  private boolean touch(String digest) {
    return jdbc.sql("UPDATE rule_content_uses SET used = ? WHERE digest = ?")
            .params(System.currentTimeMillis(), digest)
            .update()
        > 0;
  }

  /** Removes a little of what no set holds and no rollback can want. False if there was none. */
  boolean collect(Instant now) {
    return jdbc.sql(
                """
                DELETE FROM rule_contents WHERE digest IN (
                  SELECT digest FROM rule_content_uses u WHERE used < ?
                  AND NOT EXISTS (SELECT 1 FROM rule_sets s WHERE s.digest = u.digest)
                  AND NOT EXISTS (SELECT 1 FROM own_rule_history h WHERE h.digest = u.digest)
                  AND NOT EXISTS (SELECT 1 FROM datasets d WHERE d.digest = u.digest)
                  LIMIT 10)""")
            .param(now.minus(GRACE).toEpochMilli())
            .update()
        > 0;
  }
}

package pass.controller.rulesets;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The content of rule sets, stored once for each digest in the database that replicas share. */
@Component
public final class RuleTexts {
  /** A device that was told of a digest a moment ago may yet ask for it. */
  static final Duration GRACE = Duration.ofHours(1);

  // After an update every device asks at once, and they share one copy while any of them has it.
  private final Map<String, WeakReference<List<RuleFile>>> inUse = new ConcurrentHashMap<>();
  private final JdbcClient jdbc;

  RuleTexts(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  /**
   * The files in the order of their names, or empty for an unknown digest. Keep the list while you
   * send them, and change no byte. Whether a device may have them is the caller's to decide.
   */
  public Optional<List<RuleFile>> files(String digest) {
    if (!digest.matches("[0-9a-f]{64}")) {
      return Optional.empty();
    }
    inUse.values().removeIf(reference -> reference.refersTo(null));
    var found = new AtomicReference<List<RuleFile>>();
    inUse.compute(
        digest,
        (key, known) -> {
          List<RuleFile> files = known == null ? null : known.get();
          found.set(files == null ? load(digest) : files);
          return new WeakReference<>(found.get());
        });
    return Optional.ofNullable(found.get());
  }

  /** Within a write that holds the lock of the desired state, as do the next two. */
  void store(String digest, byte[] packed) {
    if (!touch(digest)) {
      jdbc.sql("INSERT INTO rule_contents VALUES (?, ?)").params(digest, packed).update();
      jdbc.sql("INSERT INTO rule_content_uses VALUES (?, ?)")
          .params(digest, System.currentTimeMillis())
          .update();
    }
  }

  /** Starts its grace period anew. False if there is no such content. */
  boolean touch(String digest) {
    return jdbc.sql("UPDATE rule_content_uses SET used = ? WHERE digest = ?")
            .params(System.currentTimeMillis(), digest)
            .update()
        > 0;
  }

  private List<RuleFile> load(String digest) {
    return jdbc.sql("SELECT files FROM rule_contents WHERE digest = ?")
        .param(digest)
        .query((row, number) -> row.getBytes(1))
        .optional()
        .map(packed -> Content.unpack(digest, packed).files())
        .orElse(null);
  }
}

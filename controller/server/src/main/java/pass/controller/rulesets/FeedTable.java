package pass.controller.rulesets;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.rulesets.FeedClient.Validators;
import pass.controller.web.Hashes;

/**
 * The stored feeds. A replica claims a feed before it downloads, and only that claim may end it.
 */
@Component
final class FeedTable {
  /** Longer than a download and its check may take. Then the replica is taken for dead. */
  private static final Duration CLAIM = Duration.ofMinutes(30);

  private static final int MOST_RETRY_MINUTES = 15;

  private final JdbcClient jdbc;

  FeedTable(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  Optional<Feed> find(String name) {
    return jdbc.sql("SELECT * FROM rule_feeds WHERE name = ?")
        .param(name)
        .query(FeedTable::read)
        .optional();
  }

  List<String> due(Instant now) {
    return jdbc.sql("SELECT name FROM rule_feeds WHERE due <= ? ORDER BY due")
        .param(now.toEpochMilli())
        .query(String.class)
        .list();
  }

  long failing() {
    return jdbc.sql("SELECT count(error) FROM rule_feeds").query(Long.class).single();
  }

  /** It starts afresh: it is due, and a download that is running will be thrown away. */
  void replace(Feed feed) {
    delete(feed.name());
    jdbc.sql("INSERT INTO rule_feeds (name, url, minutes, due) VALUES (?, ?, ?, ?)")
        .params(feed.name(), feed.url().withSecrets(), feed.minutes(), feed.due().toEpochMilli())
        .update();
  }

  void delete(String name) {
    jdbc.sql("DELETE FROM rule_feeds WHERE name = ?").param(name).update();
  }

  /** Empty unless the feed is due by {@code dueBy}. */
  Optional<Feed> claim(String name, long dueBy) {
    return jdbc.sql(
            "UPDATE rule_feeds SET claim = ?, due = ? WHERE name = ? AND due <= ? RETURNING *")
        .params(Hashes.randomHex(8), System.currentTimeMillis() + CLAIM.toMillis(), name, dueBy)
        .query(FeedTable::read)
        .optional();
  }

  /** {@code error} is null on success. False if the claim was lost. */
  boolean finish(Feed claimed, Validators validators, String error) {
    long now = System.currentTimeMillis();
    int minutes =
        error == null ? claimed.minutes() : Math.min(claimed.minutes(), MOST_RETRY_MINUTES);
    return jdbc.sql(
                """
                UPDATE rule_feeds
                SET claim = NULL, due = ?, etag = ?, last_modified = ?, checked = ?, error = ?
                WHERE name = ? AND claim = ?""")
            .params(
                now + Duration.ofMinutes(minutes).toMillis(),
                validators.etag(),
                validators.lastModified(),
                now,
                error == null ? null : error.replaceAll("\\p{Cntrl}", " "),
                claimed.name(),
                claimed.claim())
            .update()
        > 0;
  }

  private static Feed read(ResultSet row, int number) throws SQLException {
    return new Feed(
        row.getString("name"),
        FeedUrl.parse(row.getString("url")),
        row.getInt("minutes"),
        Instant.ofEpochMilli(row.getLong("due")),
        row.getString("claim"),
        new Validators(row.getString("etag"), row.getString("last_modified")),
        row.getObject("checked") == null ? null : Instant.ofEpochMilli(row.getLong("checked")),
        row.getString("error"));
  }
}

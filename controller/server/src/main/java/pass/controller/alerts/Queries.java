package pass.controller.alerts;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.springframework.stereotype.Component;

/** Reads alerts a page at a time, so that no slow reader holds a connection or a snapshot. */
@Component
class Queries {
  static final int PAGE = 200;

  // A thousand of the largest records are 256 MiB, and a few such pages would fill the heap.
  private static final int LEAST_ROOM = 1 << 20;
  private static final int ROOM_FOR_EACH = 4 << 10;
  private static final String SLICE =
      """
      SELECT %s FROM (
        SELECT id, sum(size) OVER (ORDER BY %s) - size AS ahead
        FROM (SELECT id, happened, size FROM alert WHERE %s ORDER BY %s LIMIT %d) chosen
      ) sized JOIN alert USING (id) WHERE ahead < %d ORDER BY ahead""";

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  record Signature(long sid, String signature, Long severity, long count, Instant last) {}

  private final AlertDatabase database;
  private final Scans searches;
  private final Scans tails;

  Queries(AlertDatabase database) {
    this.database = database;
    // Slow searches leave connections for streams and Kafka, and both leave one for devices.
    searches = new Scans(database, AlertDatabase.READERS - 4, 2, PATIENCE);
    tails = new Scans(database, 3, 1, PATIENCE);
  }

  Slice newestFirst(Where where, int limit) {
    return select(searches, where, "happened DESC, id DESC", limit);
  }

  Slice oldestFirst(Where where) {
    return select(searches, where, "happened, id", PAGE);
  }

  Slice asStored(Where where, long after, long upTo, int limit) {
    return select(tails, where.and("id > ? AND id <= ?", after, upTo), "id", limit);
  }

  /** Tenants may use one sid for different rules, so the text is part of the key. */
  List<Signature> top(Where where, int limit) {
    String sql =
        "SELECT sid, signature, min(severity), count(*), max(happened) FROM alert WHERE %s"
            + " AND sid IS NOT NULL GROUP BY sid, signature ORDER BY 4 DESC, 1, 2 LIMIT %d";
    return searches.run(
        where.asker(),
        sql.formatted(where.sql(), limit),
        where.values(),
        (row, n) ->
            new Signature(
                row.getLong(1),
                row.getString(2),
                row.getObject(3) == null ? null : row.getLong(3),
                row.getLong(4),
                Times.instant(row.getLong(5))));
  }

  /** One step more than a histogram may have tells that there are too many. */
  List<Histogram.Bar> histogram(Where where, long seconds) {
    // SQL's division rounds towards zero, and a device's clock may be before 1970.
    String sql =
        """
        SELECT happened - (happened %% %1$d + %1$d) %% %1$d, count(*),
          count(CASE WHEN action = 'blocked' THEN 1 END)
        FROM alert WHERE %2$s GROUP BY 1 ORDER BY 1 LIMIT %3$d""";
    return searches.run(
        where.asker(),
        sql.formatted(seconds * 1_000_000, where.sql(), Histogram.MOST_STEPS + 1),
        where.values(),
        (row, n) ->
            new Histogram.Bar(
                Times.instant(row.getLong(1)), row.getLong(2) - row.getLong(3), row.getLong(3)));
  }

  long lastId() {
    return database.reader().sql("SELECT last_id FROM alert_sequence").query(Long.class).single();
  }

  /** The highest id that retention has removed. */
  long removedId(long tenant) {
    Where where = Where.tenant(tenant);
    return database
        .reader()
        .sql("SELECT coalesce(max(removed_id), 0) FROM alert_share WHERE " + where.sql())
        .params(where.values())
        .query(Long.class)
        .single();
  }

  private static Slice select(Scans scans, Where where, String order, int limit) {
    int room = Math.max(LEAST_ROOM, ROOM_FOR_EACH * limit);
    List<Found> alerts =
        scans.run(
            where.asker(),
            SLICE.formatted(Found.COLUMNS, order, where.sql(), order, limit, room),
            where.values(),
            (row, n) -> Found.read(row));
    return new Slice(
        alerts, alerts.size() == limit || alerts.stream().mapToInt(Found::size).sum() >= room);
  }
}

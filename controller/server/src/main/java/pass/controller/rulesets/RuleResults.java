package pass.controller.rulesets;

import io.swagger.v3.oas.annotations.Parameter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;

/**
 * The result of each rule. A set's results are one value, since writing tens of thousands of rows
 * would keep policies waiting. Searching them in memory is quick.
 */
@Component
final class RuleResults {
  record Filter(
      @Parameter(description = "loaded, rejected or notice") String status,
      String category,
      String file,
      Long sid,
      @Parameter(description = "In the msg or the detail, in any case") String text) {
    boolean admits(RuleResult rule) {
      return (status == null || status.equals(rule.status()))
          && (category == null || category.equalsIgnoreCase(rule.category()))
          && (file == null || file.equals(rule.file()))
          && (sid == null || sid.equals(rule.sid()))
          && (text == null || rule.mentions(text.toLowerCase(Locale.ROOT)));
    }
  }

  private record Key(long tenant, String name, String version) {}

  private static final Set<String> STATUSES =
      Set.of(RuleResult.LOADED, RuleResult.REJECTED, RuleResult.NOTICE);

  private final ConcurrentLruCache<Key, List<RuleResult>> recent =
      new ConcurrentLruCache<>(4, this::load);
  private final JdbcClient jdbc;

  RuleResults(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  void save(RuleSet set, byte[] packed) {
    jdbc.sql(
            """
            INSERT INTO rule_results VALUES (?, ?, ?, ?) ON CONFLICT (tenant, name)
            DO UPDATE SET version = excluded.version, results = excluded.results""")
        .params(set.tenant(), set.name(), Hashes.randomHex(8), packed)
        .update();
  }

  List<RuleResult> of(RuleSet set) {
    return jdbc.sql("SELECT version FROM rule_results WHERE tenant = ? AND name = ?")
        .params(set.tenant(), set.name())
        .query(String.class)
        .optional()
        .map(version -> new Key(set.tenant(), set.name(), version))
        .map(key -> key.tenant() == 0 ? recent.get(key) : load(key))
        .orElse(List.of());
  }

  Page<RuleResult> page(RuleSet set, Filter filter, Paging paging) {
    if (filter.status() != null && !STATUSES.contains(filter.status())) {
      throw Problem.badRequest("status is loaded, rejected or notice");
    }
    List<RuleResult> all = of(set);
    long after = paging.afterNumber(-1);
    List<Integer> found =
        IntStream.range(0, all.size())
            .filter(index -> index > after && filter.admits(all.get(index)))
            .limit(paging.fetch())
            .boxed()
            .toList();
    Page<Integer> page = paging.page(found, index -> index);
    return new Page<>(page.items().stream().map(all::get).toList(), page.next());
  }

  private List<RuleResult> load(Key key) {
    return jdbc.sql("SELECT results FROM rule_results WHERE tenant = ? AND name = ?")
        .params(key.tenant(), key.name())
        .query((row, number) -> row.getBytes(1))
        .optional()
        .map(packed -> Packed.read(packed, in -> Json.MAPPER.readValue(in, RuleResult[].class)))
        .map(List::of)
        .orElse(List.of());
  }
}

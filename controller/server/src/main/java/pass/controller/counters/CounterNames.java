package pass.controller.counters;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.store.Transactions;

/** Devices choose the names of their counters, and so must not be able to add rows without end. */
@Component
final class CounterNames {
  static final int MOST_OF_DEVICE = 1000;
  static final String OTHER = "other";

  /** Deleted devices would else stay for ever. */
  private static final int MOST_DEVICES_RECALLED = 10_000;

  // A device never loses a name, so what is here stays true whatever other replicas add.
  private final Map<Long, Set<String>> known = new HashMap<>();
  private final JdbcClient jdbc;
  private final Transactions transactions;

  CounterNames(JdbcClient jdbc, Transactions transactions) {
    this.jdbc = jdbc;
    this.transactions = transactions;
  }

  /** Takes in the report's new names while there is room, and tells under which to count each. */
  synchronized UnaryOperator<String> admit(Report report) {
    Set<String> had = known.getOrDefault(report.device(), Set.of());
    List<String> fresh =
        report.deltas().counters().stream()
            .flatMap(row -> row.add().keySet().stream())
            .filter(name -> !had.contains(name))
            .toList();
    Set<String> names =
        fresh.isEmpty() || had.size() >= MOST_OF_DEVICE
            ? had
            : transactions.write(() -> add(report.device(), fresh));
    if (known.size() > MOST_DEVICES_RECALLED) {
      known.clear();
    }
    known.put(report.device(), names);
    return name -> names.contains(name) ? name : OTHER;
  }

  private Set<String> add(long device, List<String> fresh) {
    Set<String> names =
        new HashSet<>(
            jdbc.sql("SELECT name FROM counter_names WHERE device = ?")
                .param(device)
                .query((row, number) -> row.getString(1).intern())
                .list());
    // Sorted, so that replicas lock rows in the same order.
    for (String name : fresh.stream().sorted().toList()) {
      if (names.size() < MOST_OF_DEVICE && names.add(name.intern())) {
        jdbc.sql("INSERT INTO counter_names VALUES (?, ?) ON CONFLICT DO NOTHING")
            .params(device, name)
            .update();
      }
    }
    return names;
  }
}

package pass.controller.alerts;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A condition in SQL. Whatever a user gave is among the values, never in the text.
 *
 * @param asker the tenant whose share of {@link Scans} its queries take, or zero
 */
record Where(String sql, List<Object> values, long asker) {
  static Where tenant(long uid) {
    return uid == News.EVERYONE
        ? new Where("1 = 1", List.of(), 0)
        : new Where("tenant = ?", List.of(uid), 0);
  }

  Where askedBy(long tenant) {
    return new Where(sql, values, tenant);
  }

  Where and(String condition, Object... more) {
    var all = new ArrayList<>(values);
    all.addAll(Arrays.asList(more));
    return new Where(sql + " AND " + condition, all, asker);
  }

  /** Left out if {@code value} is null, which otherwise stands for each question mark. */
  Where andIfGiven(String condition, Object value) {
    if (value == null) {
      return this;
    }
    Object storable = value instanceof String text ? Row.storable(text) : value;
    return and(
        condition, condition.chars().filter(c -> c == '?').mapToObj(c -> storable).toArray());
  }
}

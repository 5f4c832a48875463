package pass.controller.rulesets;

import java.util.Collections;
import java.util.SortedMap;

/** The counts of a set. {@code categories} has those of the rules that load. */
record Summary(
    int files, long bytes, int loaded, int rejected, SortedMap<String, Integer> categories) {
  static final Summary EMPTY = new Summary(0, 0, 0, 0, Collections.emptySortedMap());
}

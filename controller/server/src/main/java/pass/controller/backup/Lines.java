package pass.controller.backup;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pass.controller.store.Schema;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/**
 * A backup is lines of JSON under gzip, whose checksum shows damage: a {@link Head}, then each
 * {@link Section} with a list of values for each of its rows, and last an {@link End}.
 */
final class Lines {
  static final String PROGRAM = "pass-controller";
  static final int FORMAT = 1;

  // A rule set is one value.
  static final JsonMapper JSON =
      new JsonMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
              .build());

  /** {@code migrations} are in the order in which they ran. */
  record Head(String backup, int format, String made, Map<Schema, List<Migration>> migrations) {}

  record Migration(String version, int checksum) {}

  /** {@code lastId} is the highest that the table has handed out, if it hands out ids. */
  record Section(String table, List<String> columns, @Nullable Long lastId) {}

  record End(long rows) {}

  private Lines() {}
}

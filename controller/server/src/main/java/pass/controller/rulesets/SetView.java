package pass.controller.rulesets;

import java.time.Instant;
import pass.controller.access.Caller;
import pass.controller.access.Role;

/**
 * A shared set as the API shows it.
 *
 * @param digest left out until it has content
 * @param feed left out for a tenant, since its error may name others
 */
record SetView(
    String name,
    Mode mode,
    String digest,
    int files,
    long bytes,
    int loaded,
    int rejected,
    Instant updated,
    FeedView feed) {
  /** Only an operator sees more of the {@code url} than its host. */
  record FeedView(String url, int minutes, Instant checked, String error) {}

  /** {@code feed} may be null. */
  static SetView of(RuleSet set, Feed feed, Caller caller) {
    FeedView shown = null;
    if (feed != null && caller.seesEverything()) {
      String url =
          caller.role() == Role.OPERATOR ? feed.url().withSecrets() : feed.url().toString();
      shown = new FeedView(url, feed.minutes(), feed.checked(), feed.error());
    }
    Summary counts = set.summary();
    return new SetView(
        set.name(),
        set.isStrict() ? Mode.strict : Mode.lenient,
        set.digest(),
        counts.files(),
        counts.bytes(),
        counts.loaded(),
        counts.rejected(),
        set.updated(),
        shown);
  }
}

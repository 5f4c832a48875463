package pass.controller.rulesets;

import java.time.Instant;
import pass.controller.rulesets.FeedClient.Validators;
import pass.controller.web.Problem;

/**
 * What an operator sets of a shared set.
 *
 * @param mode stays as it is if left out; a new set is lenient
 * @param feed left out for a set that is uploaded
 */
record SetSettings(Mode mode, FeedSettings feed) {
  /** {@code minutes} is the time between downloads. */
  record FeedSettings(String url, Integer minutes) {}

  private static final int USUAL_MINUTES = 360;
  private static final int MOST_MINUTES = 30 * 24 * 60;

  RuleSet applyTo(RuleSet set) {
    return mode == null ? set : set.withStrict(mode == Mode.strict);
  }

  /** Null for none, {@code old} if nothing about it changes, and else one that is due. */
  Feed feed(String name, Feed old, boolean hasNewMode) {
    if (feed == null) {
      return null;
    }
    int minutes = feed.minutes != null ? feed.minutes : old != null ? old.minutes() : USUAL_MINUTES;
    if (minutes < 1 || minutes > MOST_MINUTES) {
      throw Problem.invalid("/feed/minutes", "expected a number from 1 to " + MOST_MINUTES);
    }
    FeedUrl url;
    try {
      url = FeedUrl.parse(feed.url == null ? "" : feed.url);
    } catch (Unusable e) {
      throw Problem.invalid("/feed/url", e.getMessage());
    }
    return old != null && old.url().equals(url) && old.minutes() == minutes && !hasNewMode
        ? old
        : new Feed(name, url, minutes, Instant.now(), null, Validators.NONE, null, null);
  }
}

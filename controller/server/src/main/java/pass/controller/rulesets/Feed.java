package pass.controller.rulesets;

import java.time.Instant;
import pass.controller.rulesets.FeedClient.Validators;

/**
 * Where a shared set comes from, and how that went.
 *
 * @param claim names the download that is running, or is null
 * @param checked when a download last ended, or null
 * @param error why that one changed nothing, or null if it went well
 */
record Feed(
    String name,
    FeedUrl url,
    int minutes,
    Instant due,
    String claim,
    Validators validators,
    Instant checked,
    String error) {}

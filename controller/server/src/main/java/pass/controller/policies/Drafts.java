package pass.controller.policies;

import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Merging;
import pass.controller.web.WriteOptions;
import tools.jackson.databind.node.ObjectNode;

/** What a space would hold after a PUT of its config. Nothing is stored. */
@Component
public final class Drafts {
  private static final WriteOptions DRY_RUN = new WriteOptions(true, null, null, null);

  private final Changes changes;

  Drafts(Changes changes) {
    this.changes = changes;
  }

  /**
   * Refuses whatever that PUT would.
   *
   * @param replacesOwnRules the stored ones then need not load under the draft's variables
   */
  public Changes.Result check(Caller caller, Space space, Config draft, boolean replacesOwnRules) {
    ObjectNode given = Merging.request(draft.json());
    Change change =
        new Change(
            "config.put",
            "config",
            holdings ->
                holdings
                    .with(Config.of(space, Merging.overlay(holdings.config().json(), given)))
                    .withOwnRules(holdings.hasOwnRules() || replacesOwnRules));
    if (replacesOwnRules) {
      change.alsoStore = () -> {};
    }
    return changes.apply(caller, space, DRY_RUN, change.listing(Config.listed(given).keySet()));
  }
}

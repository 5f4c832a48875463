package pass.controller.policies;

import java.util.Set;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.store.Transactions;
import pass.controller.web.Json;

/**
 * Gives a new database the operator's config. It allows, so that enrolling a device cuts nothing.
 */
@Component
final class FirstConfig {
  FirstConfig(
      Transactions transactions,
      DesiredState desired,
      ConfigStore store,
      Publisher publisher,
      Revisions revisions) {
    Holdings nothing = new Holdings(Space.OPERATOR, null, Config.EMPTY, false, 0);
    Holdings first = nothing.with(Config.of(Space.OPERATOR, Json.object().put("default", "allow")));
    transactions.run(
        () -> {
          desired.lock();
          if (store.revision(Space.OPERATOR).isEmpty()) {
            store.save(first, desired.advance(), 0, Set.of());
            publisher.publish(nothing, first);
            revisions.add(first, desired.advance(), Caller.SYSTEM, "config.put");
          }
        });
  }
}

package pass.controller.policies;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Bodies;
import pass.controller.web.Json;
import pass.controller.web.WriteOptions;

/** A dry run at the start, which spares the first real change the loading of classes. */
@Component
final class WarmUp {
  private static final Logger log = LoggerFactory.getLogger(WarmUp.class);
  private static final String POLICY = "{\"name\": \"warm-up\", \"chain\": [\"sfw\"]}";

  private final Changes changes;

  WarmUp(Changes changes) {
    this.changes = changes;
  }

  @EventListener(ApplicationReadyEvent.class)
  void run() {
    Policy policy = Bodies.bind(Json.parse(POLICY), Policy.class);
    Change change =
        new Change(
            "", "", holdings -> holdings.with(holdings.config().withPolicy(policy.name(), policy)));
    try {
      Changes.Result result =
          changes.apply(
              Caller.SYSTEM, Space.OPERATOR, new WriteOptions(true, null, null, null), change);
      Json.text(result.outcome().ok(policy).getBody());
    } catch (RuntimeException e) {
      log.warn("a trial change failed: {}", e.getMessage());
    }
  }
}

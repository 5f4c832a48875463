package pass.controller.alerts;

import java.util.List;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Problem;

/** Finds one alert. Another tenant's is missed just as one that does not exist. */
@Component
public final class AlertLookup {
  /** {@code tenant} is a uid or zero, and {@code json} the EVE record with its id. */
  public record Stored(long tenant, String json) {}

  private final Queries queries;

  AlertLookup(Queries queries) {
    this.queries = queries;
  }

  public Stored get(Caller caller, Space space, long id) {
    Where own = Where.tenant(space.isOperator() ? News.EVERYONE : space.uid());
    List<Found> found =
        queries.newestFirst(own.askedBy(caller.tenant()).and("id = ?", id), 1).alerts();
    if (found.isEmpty()) {
      throw Problem.notFound("alert", Long.toString(id));
    }
    return new Stored(found.get(0).tenant(), found.get(0).json());
  }
}

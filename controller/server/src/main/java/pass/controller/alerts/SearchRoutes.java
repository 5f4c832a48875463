package pass.controller.alerts;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Places;
import pass.controller.web.Problem;
import tools.jackson.databind.util.RawValue;

@RestController
@Tag(name = "Alerts")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class SearchRoutes {
  private static final Pattern CURSOR = Pattern.compile("(-?[0-9]{1,18})_([0-9]{1,18})");

  private final Places places = new Places("searches", 4, 64);
  private final Choices choices;
  private final Queries queries;
  private final AlertLookup lookup;

  SearchRoutes(Choices choices, Queries queries, AlertLookup lookup) {
    this.lookup = lookup;
    this.choices = choices;
    this.queries = queries;
  }

  @GetMapping("/alerts")
  @Operation(summary = "Search alerts, newest first. Each is an EVE record with an id")
  Page<Object> searchAlerts(
      Caller caller,
      Space space,
      @ParameterObject Filter filter,
      Paging paging,
      HttpServletRequest request) {
    Filter.refuseUnknown(request.getParameterMap().keySet(), "limit", "after");
    Where where = after(choices.of(caller, space, filter).where(), paging.after());
    try (var unused = places.take(caller.tenant())) {
      Slice found = queries.newestFirst(where, paging.fetch());
      Page<Found> page = paging.page(found.alerts(), SearchRoutes::cursor);
      List<Object> events = page.items().stream().<Object>map(f -> new RawValue(f.json())).toList();
      boolean isCutShort = page.next() == null && found.isFull();
      return new Page<>(events, isCutShort ? cursor(found.last()) : page.next());
    }
  }

  @GetMapping("/alerts/top")
  @Operation(summary = "List the signatures with the most alerts")
  Page<Queries.Signature> topSignatures(
      Caller caller,
      Space space,
      @ParameterObject Filter filter,
      Paging paging,
      HttpServletRequest request) {
    Filter.refuseUnknown(request.getParameterMap().keySet(), "limit");
    Where where = choices.of(caller, space, filter).where();
    try (var unused = places.take(caller.tenant())) {
      return new Page<>(queries.top(where, paging.limit()), null);
    }
  }

  @GetMapping("/alerts/histogram")
  @Operation(summary = "Count the alerts, allowed and blocked, in steps of time")
  Histogram getAlertHistogram(
      Caller caller,
      Space space,
      @ParameterObject Filter filter,
      @Parameter(description = "In seconds") @RequestParam(defaultValue = "3600") long step,
      HttpServletRequest request) {
    Filter.refuseUnknown(request.getParameterMap().keySet(), "step");
    if (step < 1 || step > Histogram.LONGEST_STEP) {
      throw Problem.badRequest("step is a number of seconds from 1 to " + Histogram.LONGEST_STEP);
    }
    Where where = choices.of(caller, space, filter).where();
    try (var unused = places.take(caller.tenant())) {
      List<Histogram.Bar> bars = queries.histogram(where, step);
      if (bars.size() > Histogram.MOST_STEPS) {
        throw Problem.badRequest(
            "that makes over %d steps: give a longer step, or a later since"
                .formatted(Histogram.MOST_STEPS));
      }
      return new Histogram(step, bars);
    }
  }

  @GetMapping("/alerts/{id}")
  @Operation(summary = "Show one alert")
  Object getAlert(Caller caller, Space space, @PathVariable long id) {
    return new RawValue(lookup.get(caller, space, id).json());
  }

  private static String cursor(Found alert) {
    return alert.time() + "_" + alert.id();
  }

  private static Where after(Where where, String cursor) {
    if (cursor == null) {
      return where;
    }
    Matcher parts = CURSOR.matcher(cursor);
    if (!parts.matches()) {
      throw Problem.badRequest("after takes the \"next\" of the page before");
    }
    return where.and(
        "(happened, id) < (?, ?)", Long.valueOf(parts.group(1)), Long.valueOf(parts.group(2)));
  }
}

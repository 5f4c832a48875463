package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.MeterRegistry;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.util.function.BooleanSupplier;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Authentication;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Download;
import pass.controller.web.Places;

@RestController
@Tag(name = "Alerts")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class StreamRoutes {
  // Each keeps a thread of the web server.
  private final Places places = new Places("streams", 16, 256);
  private final Authentication authentication;
  private final Choices choices;
  private final Queries queries;
  private final News news;
  private volatile boolean isStopping;

  StreamRoutes(
      Authentication authentication,
      Choices choices,
      Queries queries,
      News news,
      MeterRegistry meters) {
    this.authentication = authentication;
    this.choices = choices;
    this.queries = queries;
    this.news = news;
    meters.gauge("pass.alerts.streams", places, Places::total);
  }

  @GetMapping("/alerts/stream")
  @Operation(summary = "Follow alerts as server-sent events")
  @Download("text/event-stream")
  void streamAlerts(
      Caller caller,
      Space space,
      @ParameterObject Filter filter,
      @Parameter(description = "Start after this id, not now") @RequestParam(required = false)
          String after,
      @RequestHeader(name = "Last-Event-ID", required = false) String lastEvent,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException, InterruptedException {
    Filter.refuseUnknown(request.getParameterMap().keySet(), "after");
    Choices.Choice choice = choices.of(caller, space, filter);
    Long resumed =
        lastEvent == null
            ? Filter.number("after", after)
            : Filter.number("Last-Event-ID", lastEvent);
    long start = Math.min(queries.lastId(), resumed == null ? Long.MAX_VALUE : resumed);
    BooleanSupplier isAllowed = authentication.recheck(request);
    try (var unused = places.take(caller.tenant())) {
      response.setContentType("text/event-stream");
      response.setHeader("X-Accel-Buffering", "no");
      if (request.getMethod().equals("GET")) {
        var out = new OutputStreamWriter(response.getOutputStream(), UTF_8);
        new EventStream(queries, news, choice.tenant(), choice.where(), out)
            .follow(start, () -> !isStopping, isAllowed);
      }
    }
  }

  @EventListener(ContextClosedEvent.class)
  void endStreams() {
    isStopping = true;
  }
}

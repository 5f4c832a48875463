package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.function.BooleanSupplier;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Authentication;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Download;
import pass.controller.web.Places;
import pass.controller.web.Problem;

@RestController
@Tag(name = "Alerts")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class ExportRoutes {
  private static final class CutShort extends RuntimeException {
    private static final long serialVersionUID = 1;

    CutShort(RuntimeException cause) {
      super("an export of alerts was cut short: " + cause.getMessage(), null, false, false);
    }
  }

  private final Places places = new Places("exports", 2, 16);
  private final Authentication authentication;
  private final Choices choices;
  private final Queries queries;

  ExportRoutes(Authentication authentication, Choices choices, Queries queries) {
    this.authentication = authentication;
    this.choices = choices;
    this.queries = queries;
  }

  @GetMapping("/alerts/export")
  @Operation(summary = "Download alerts, oldest first")
  @Download({"application/x-ndjson", "text/csv"})
  void exportAlerts(
      Caller caller,
      Space space,
      @ParameterObject Filter filter,
      @Parameter(description = "eve or csv") @RequestParam(defaultValue = "eve") String format,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    Filter.refuseUnknown(request.getParameterMap().keySet(), "format");
    boolean isCsv = format.equals("csv");
    if (!isCsv && !format.equals("eve")) {
      throw Problem.badRequest("format is eve or csv");
    }
    // Without an end, the export of a flood would have none. The sum keeps the index on time in
    // use.
    Where where = choices.of(caller, space, filter).where().and("id + 0 <= ?", queries.lastId());
    try (var unused = places.take(caller.tenant())) {
      Slice first = queries.oldestFirst(where);
      response.setContentType(isCsv ? "text/csv;charset=utf-8" : "application/x-ndjson");
      response.setHeader(
          "Content-Disposition", "attachment; filename=" + (isCsv ? "alerts.csv" : "eve.json"));
      var out = new OutputStreamWriter(response.getOutputStream(), UTF_8);
      try {
        write(first, where, isCsv, authentication.recheck(request), out);
      } catch (RuntimeException e) {
        throw new CutShort(e);
      }
    }
  }

  private void write(Slice page, Where where, boolean isCsv, BooleanSupplier isAllowed, Writer out)
      throws IOException {
    out.write(isCsv ? Csv.HEADER : "");
    while (true) {
      for (Found alert : page.alerts()) {
        out.write(isCsv ? Csv.line(alert.json()) : alert.json() + "\n");
      }
      out.flush();
      if (!page.isFull()) {
        return;
      } else if (!isAllowed.getAsBoolean()) {
        throw new IllegalStateException("its token is no longer good");
      }
      Found last = page.last();
      page = queries.oldestFirst(where.and("(happened, id) > (?, ?)", last.time(), last.id()));
    }
  }

  /** The web server then breaks the connection, so that a part is never taken for the whole. */
  @ExceptionHandler
  @SuppressWarnings("DoNotCallSuggester")
  void letThrough(CutShort thrown) {
    throw thrown;
  }
}

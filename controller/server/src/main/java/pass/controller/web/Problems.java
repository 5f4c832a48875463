package pass.controller.web;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.servlet.resource.NoResourceFoundException;
import org.springframework.web.util.DisconnectedClientHelper;

/** Turns whatever a route throws into a problem reply. */
@RestControllerAdvice
public final class Problems {
  private static final Logger log = LoggerFactory.getLogger(Problems.class);

  @ExceptionHandler(Exception.class)
  public void reply(Exception thrown, HttpServletResponse response) throws IOException {
    if (response.isCommitted() || DisconnectedClientHelper.isClientDisconnectedException(thrown)) {
      return;
    }
    if (thrown instanceof ErrorResponse known) {
      known.getHeaders().forEach((name, all) -> response.setHeader(name, String.join(", ", all)));
    }
    problemOf(thrown).send(response);
  }

  private static Problem problemOf(Exception thrown) {
    if (thrown instanceof Problem problem) {
      return problem;
    }
    if (thrown instanceof NoResourceFoundException missing) {
      return Problem.notFound("route", missing.getResourcePath());
    }
    if (thrown instanceof MethodArgumentTypeMismatchException wrong) {
      return Problem.badRequest("%s cannot be \"%s\"".formatted(wrong.getName(), wrong.getValue()));
    }
    if (thrown instanceof InvalidParameterException invalid) {
      return Problem.badRequest("the parameters cannot be read: " + invalid.getMessage());
    }
    if (thrown instanceof HttpMessageNotReadableException) {
      return Problem.badRequest("this request needs a body");
    }
    if (thrown instanceof ErrorResponse known) {
      return new Problem(
          HttpStatus.valueOf(known.getStatusCode().value()), known.getBody().getDetail());
    }
    Optional<Outage> outage = Outage.of(thrown);
    if (outage.isPresent()) {
      Throwable cause = NestedExceptionUtils.getMostSpecificCause(thrown);
      log.warn("{}: {}", outage.get().words, cause.getMessage());
      return new Problem(HttpStatus.SERVICE_UNAVAILABLE, outage.get().words + "; try again");
    }
    log.error("a request failed", thrown);
    return new Problem(HttpStatus.INTERNAL_SERVER_ERROR, "the controller's log has the cause");
  }
}

package pass.controller.access;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import pass.controller.settings.Flags;
import pass.controller.web.Problem;
import pass.controller.web.Problems;

/** Finds out who is calling. Only health, the API's description and the console need no token. */
@Component
public final class Authentication extends OncePerRequestFilter {
  private static final Pattern OPEN =
      Pattern.compile(
          "/|/docs|/actuator/health(/liveness|/readiness)?|/v3/api-docs(\\.yaml|/swagger-config)?"
              + "|/swagger-ui/\\w[\\w.-]*|/console(/(\\w[\\w.-]*)?)?");
  private static final String BEARER = "Bearer ";

  private final List<Authenticator> authenticators;
  private final RateLimit rateLimit;
  private final Problems problems;

  Authentication(List<Authenticator> authenticators, Flags flags, Problems problems) {
    this.authenticators = authenticators;
    this.rateLimit = new RateLimit(flags.rateLimit, System::nanoTime);
    this.problems = problems;
  }

  /** For a reply that lasts: tells whether the request's token is still good. */
  public BooleanSupplier recheck(HttpServletRequest request) {
    String header = request.getHeader("Authorization");
    Caller caller = callerOf(request);
    return () -> {
      try {
        return authenticate(header).equals(caller);
      } catch (Problem e) {
        return false;
      }
    };
  }

  static Caller callerOf(HttpServletRequest request) {
    return (Caller) Objects.requireNonNull(request.getAttribute(Caller.class.getName()));
  }

  @Override
  protected boolean shouldNotFilter(HttpServletRequest request) {
    return OPEN.matcher(request.getRequestURI()).matches();
  }

  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    try {
      Caller caller = authenticate(request.getHeader("Authorization"));
      if (!request.getServletPath().startsWith("/api/")) {
        caller.requireRead(Space.OPERATOR);
      }
      rateLimit.admit(caller.tenant()); // Last, since nothing here gives its place back.
      request.setAttribute(Caller.class.getName(), caller);
    } catch (RuntimeException e) {
      problems.reply(e, response);
      return;
    }
    response.setHeader("Cache-Control", "no-store");
    try {
      chain.doFilter(request, response);
    } finally {
      rateLimit.leave(callerOf(request).tenant());
    }
  }

  private Caller authenticate(@Nullable String header) {
    if (header == null || !header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      throw new Problem(HttpStatus.UNAUTHORIZED, "send a token, as in Authorization: Bearer TOKEN");
    }
    String token = header.substring(BEARER.length()).strip();
    return authenticators.stream()
        .flatMap(each -> each.authenticate(token).stream())
        .findFirst()
        .orElseThrow(() -> new Problem(HttpStatus.UNAUTHORIZED, "this token is not known"));
  }
}

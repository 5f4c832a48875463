package pass.controller.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.RecordComponent;
import java.util.Set;
import java.util.TreeSet;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/** Refuses a write with a parameter that its route lacks: a mistyped ?dryRun must not apply. */
final class KnownParameters implements HandlerInterceptor {
  @Override
  public boolean preHandle(HttpServletRequest request, HttpServletResponse reply, Object handler) {
    String query = request.getQueryString();
    // OPTIONS asks about another request, and so has that one's query.
    if (query == null
        || request.getMethod().equals("OPTIONS")
        || !(handler instanceof HandlerMethod route)) {
      return true;
    }
    if (query.contains("%00")) {
      throw Problem.badRequest("the query has a zero byte");
    }
    if (!request.getMethod().equals("GET")
        || route.hasMethodAnnotation(EveryParameterKnown.class)) {
      Set<String> known = parametersOf(route);
      for (String name : request.getParameterMap().keySet()) {
        if (!known.contains(name)) {
          throw Problem.badRequest(
              "unknown parameter \"%s\" (this route has %s)"
                  .formatted(name, known.isEmpty() ? "none" : String.join(", ", known)));
        }
      }
    }
    return true;
  }

  private static Set<String> parametersOf(HandlerMethod route) {
    Set<String> known = new TreeSet<>();
    for (MethodParameter parameter : route.getMethodParameters()) {
      RequestParam declared = parameter.getParameterAnnotation(RequestParam.class);
      if (declared != null) {
        known.add(declared.name().isEmpty() ? parameter.getParameter().getName() : declared.name());
      } else if (parameter.getParameterType() == WriteOptions.class) {
        known.addAll(WriteOptions.PARAMETERS);
      } else if (parameter.hasParameterAnnotation(ParameterObject.class)) {
        for (RecordComponent member : parameter.getParameterType().getRecordComponents()) {
          known.add(member.getName());
        }
      }
    }
    return known;
  }
}

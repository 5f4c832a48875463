package pass.controller.access;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import pass.controller.tenants.Tenants;
import pass.controller.web.Argument;
import pass.controller.web.Problem;

/**
 * Decides, before any route runs, whether the caller may use it. What is under /tenants/{tenant} is
 * that tenant's, all else is the operator's, and every method but GET and HEAD is a write.
 */
@Component
final class Authorization implements HandlerInterceptor, WebMvcConfigurer {
  private final Tenants tenants;

  Authorization(Tenants tenants) {
    this.tenants = tenants;
  }

  @Override
  public boolean preHandle(HttpServletRequest request, HttpServletResponse reply, Object handler) {
    if (request.getDispatcherType() != DispatcherType.REQUEST
        || !(handler instanceof HandlerMethod route)) {
      return true;
    }
    Caller caller = Authentication.callerOf(request);
    Space space = spaceOf(request);
    if (!Set.of("GET", "HEAD").contains(request.getMethod())) {
      caller.requireWrite(space);
    } else if (!space.isOperator() || !route.hasMethodAnnotation(ReadByTenants.class)) {
      caller.requireRead(space);
    }
    if (route.hasMethodAnnotation(OperatorOnly.class)) {
      caller.requireOperator();
    }
    request.setAttribute(Space.class.getName(), space);
    return true;
  }

  private Space spaceOf(HttpServletRequest request) {
    if (request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
            instanceof Map<?, ?> variables
        && variables.get("tenant") instanceof String name) {
      return new Space(
          tenants.uidOf(name).orElseThrow(() -> Problem.notFound("tenant", name)), name);
    }
    return Space.OPERATOR;
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(this).addPathPatterns("/api/**");
  }

  @Override
  public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
    resolvers.add(new Argument<>(Caller.class, Authentication::callerOf));
    resolvers.add(
        new Argument<>(
            Space.class, request -> (Space) request.getAttribute(Space.class.getName())));
  }
}

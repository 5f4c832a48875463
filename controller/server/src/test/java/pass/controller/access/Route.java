package pass.controller.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import pass.controller.support.TestController;

/**
 * A route of the API, and who is meant to reach it. A new route needs a line in access/routes.txt.
 */
record Route(String method, String pattern, Reach reach, String body) {
  enum Reach {
    /** The tenant in the path, and the operator. */
    TENANT,
    /** The operator, and for reading the viewer of everything. */
    OPERATOR,
    /** Whoever has a token. */
    ALL
  }

  static List<Route> classified() throws IOException {
    List<Route> routes = new ArrayList<>();
    try (InputStream in = Route.class.getResourceAsStream("/access/routes.txt")) {
      for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
        if (line.isBlank() || line.startsWith("#")) {
          continue;
        }
        String[] words = line.split(" +", 4);
        String body = words.length > 3 ? words[3] : "";
        for (String method : words[1].split(",", -1)) {
          if (words[0].equals("SPACE")) {
            routes.add(new Route(method, "/tenants/{tenant}" + words[2], Reach.TENANT, body));
            routes.add(new Route(method, "/operator" + words[2], Reach.OPERATOR, body));
          } else {
            routes.add(new Route(method, words[2], Reach.valueOf(words[0]), body));
          }
        }
      }
    }
    return routes;
  }

  /** All that Spring serves, as {@link #toString} writes them. */
  static Set<String> served(TestController controller) {
    Set<String> served = new TreeSet<>();
    for (var mapping :
        controller.context().getBeansOfType(RequestMappingHandlerMapping.class).values()) {
      for (var info : mapping.getHandlerMethods().keySet()) {
        Set<?> methods = info.getMethodsCondition().getMethods();
        for (Object method : methods.isEmpty() ? Set.of("ANY") : methods) {
          info.getPatternValues().forEach(pattern -> served.add(method + " " + pattern));
        }
      }
    }
    return served;
  }

  boolean isRead() {
    return method.equals("GET");
  }

  boolean namesTenant() {
    return pattern.contains("{tenant}");
  }

  @Override
  public String toString() {
    return method + " /api/v1" + pattern;
  }
}

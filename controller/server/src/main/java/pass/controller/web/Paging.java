package pass.controller.web;

import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** ?limit and ?after. A route gets them by naming this type. */
public record Paging(int limit, @Nullable String after) {
  public static final int USUAL_LIMIT = 100;
  public static final int MOST_LIMIT = 1000;

  /** How many rows to ask for: one more than is shown tells whether a page follows. */
  public int fetch() {
    return limit + 1;
  }

  public String afterName() {
    return after == null ? "" : after;
  }

  public long afterNumber(long otherwise) {
    try {
      return after == null ? otherwise : Long.parseLong(after);
    } catch (NumberFormatException e) {
      throw Problem.badRequest("after takes the \"next\" of the page before");
    }
  }

  public <T> Page<T> page(List<T> fetched, Function<T, ?> key) {
    return fetched.size() <= limit
        ? new Page<>(fetched, null)
        : new Page<>(fetched.subList(0, limit), key.apply(fetched.get(limit - 1)).toString());
  }

  static Paging of(HttpServletRequest request) {
    String text = request.getParameter("limit");
    int limit = text == null ? USUAL_LIMIT : text.matches("\\d{1,4}") ? Integer.parseInt(text) : 0;
    if (limit < 1 || limit > MOST_LIMIT) {
      throw Problem.badRequest("limit is a number from 1 to " + MOST_LIMIT);
    }
    return new Paging(limit, request.getParameter("after"));
  }
}

package pass.controller.web;

import org.jspecify.annotations.Nullable;

/**
 * An error or a warning about a request.
 *
 * @param pointer a JSON pointer into the request's body, if the cause lies there
 */
public record Notice(@Nullable String pointer, String detail) {
  public static Notice of(String detail) {
    return new Notice(null, detail);
  }

  @Override
  public String toString() {
    return pointer == null || pointer.isEmpty() ? detail : pointer + ": " + detail;
  }
}

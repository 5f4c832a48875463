package pass.controller.web;

import org.springframework.http.ResponseEntity;

/** An ETag is a hash of the object as a GET shows it, so every replica gives the same. */
public final class Etags {
  private Etags() {}

  public static String of(Object shown) {
    return '"' + Hashes.sha256(Json.text(shown)).substring(0, 24) + '"';
  }

  /** The reply to a GET. */
  public static <T> ResponseEntity<T> ok(T shown) {
    return ResponseEntity.ok().eTag(of(shown)).body(shown);
  }
}

package pass.controller.web;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;

/**
 * What a write came to.
 *
 * @param revision the one that holds the change; of a dry run, the one that it was tried against
 */
public record Outcome(long revision, List<Notice> warnings, boolean dryRun) {
  public Outcome with(List<Notice> moreWarnings) {
    return new Outcome(
        revision, Stream.concat(warnings.stream(), moreWarnings.stream()).toList(), dryRun);
  }

  public <T> ResponseEntity<Written<T>> ok(T object) {
    return reply(HttpStatus.OK, object);
  }

  public <T> ResponseEntity<Written<T>> created(T object) {
    return reply(HttpStatus.CREATED, object);
  }

  public ResponseEntity<Written<Void>> deleted() {
    return ResponseEntity.ok(new Written<>(null, this));
  }

  private <T> ResponseEntity<Written<T>> reply(HttpStatus status, T object) {
    return ResponseEntity.status(status)
        .eTag(dryRun ? null : Etags.of(object))
        .body(new Written<>(object, this));
  }
}

package pass.controller.planning;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.time.Duration;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import pass.controller.web.Problem;
import pass.controller.web.Rationed;

/** A request's body, which is a capture or empty. */
final class Upload implements AutoCloseable {
  private static final int MOST_MIB = 512;
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final PushbackInputStream body;

  Upload(HttpServletRequest request) throws IOException {
    long most = (long) MOST_MIB << 20;
    var tooLarge =
        new Problem(
            HttpStatus.CONTENT_TOO_LARGE,
            "the capture is over the limit of %d MiB".formatted(MOST_MIB));
    if (request.getContentLengthLong() > most) {
      throw tooLarge;
    }
    body =
        new PushbackInputStream(new Rationed(request.getInputStream(), most, PATIENCE, tooLarge));
  }

  Optional<InputStream> capture() throws IOException {
    int first = body.read();
    if (first < 0) {
      return Optional.empty();
    }
    body.unread(first);
    return Optional.of(body);
  }

  /** Reads what is left, since a client that is still sending would not hear a refusal. */
  @Override
  public void close() throws IOException {
    try {
      body.transferTo(OutputStream.nullOutputStream());
    } catch (Problem pastALimit) {
      // Whatever ended the request is its answer, also if the work outlasted the patience.
    }
  }
}

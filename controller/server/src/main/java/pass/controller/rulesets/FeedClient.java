package pass.controller.rulesets;

import java.net.ConnectException;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/** Downloads a feed. No message of a failure holds more of a URL than its host. */
final class FeedClient {
  static final int MOST_REDIRECTS = 5;

  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MOST_VALIDATOR = 512;

  /** What makes a request conditional. Either may be null. */
  record Validators(String etag, String lastModified) {
    static final Validators NONE = new Validators(null, null);
  }

  @SuppressWarnings("ArrayRecordComponent")
  record Download(byte[] body, Validators validators) {}

  private final Duration patience;
  private final int mostBytes;
  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(ProxySelector.getDefault())
          .connectTimeout(Duration.ofSeconds(20))
          .build();

  FeedClient(Duration patience, int mostBytes) {
    this.patience = patience;
    this.mostBytes = mostBytes;
  }

  /** Empty if the feed has not changed since it gave {@code known}. */
  Optional<Download> fetch(FeedUrl feed, Validators known) {
    long deadline = System.nanoTime() + patience.toNanos();
    FeedUrl url = feed;
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      HttpResponse<byte[]> reply = send(request(feed, url, known), url, deadline);
      int status = reply.statusCode();
      Optional<String> location = reply.headers().firstValue("Location");
      if (status == 200) {
        var validators = new Validators(header(reply, "ETag"), header(reply, "Last-Modified"));
        return Optional.of(new Download(reply.body(), validators));
      } else if (status == 304 && !known.equals(Validators.NONE)) {
        return Optional.empty();
      } else if (!REDIRECTS.contains(status) || location.isEmpty()) {
        throw new Unusable(url + " answered with status " + status);
      }
      url = url.follow(location.get());
    }
    throw new Unusable(feed + " redirects more than " + MOST_REDIRECTS + " times");
  }

  private static HttpRequest request(FeedUrl feed, FeedUrl url, Validators known) {
    var request = HttpRequest.newBuilder(url.uri()).header("User-Agent", "pass-controller");
    // The password follows a redirect only within its own server.
    (url.hasServerOf(feed) ? feed : url)
        .authorization()
        .ifPresent(value -> request.header("Authorization", value));
    Optional.ofNullable(known.etag()).ifPresent(value -> request.header("If-None-Match", value));
    Optional.ofNullable(known.lastModified())
        .ifPresent(value -> request.header("If-Modified-Since", value));
    return request.build();
  }

  private HttpResponse<byte[]> send(HttpRequest request, FeedUrl url, long deadline) {
    var reply = http.sendAsync(request, head -> new BoundedBody(mostBytes));
    try {
      return reply.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new Unusable(url + " took more than " + patience.toSeconds() + " s");
    } catch (ExecutionException e) {
      throw new Unusable(url + ": " + explain(e.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Unusable("the download was interrupted");
    } finally {
      reply.cancel(true);
    }
  }

  private static String explain(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Unusable) {
        return cause.getMessage();
      } else if (cause instanceof SSLException) {
        return "TLS failed: " + cause.getMessage();
      } else if (cause instanceof ConnectException || cause instanceof HttpTimeoutException) {
        return "no connection could be made";
      }
    }
    return "the reply was cut short or malformed";
  }

  private static String header(HttpResponse<?> reply, String name) {
    return reply
        .headers()
        .firstValue(name)
        .filter(value -> value.length() <= MOST_VALIDATOR && value.matches("[ -~]+"))
        .orElse(null);
  }
}

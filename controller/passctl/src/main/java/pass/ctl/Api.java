package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The controller's REST API. HttpURLConnection starts and ends far sooner than HttpClient. */
final class Api {
  record Reply(JsonNode json, String text, String etag) {}

  /** Above the longest ?wait, and the check of a large rule set. */
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private static final Duration CONNECTING = Duration.ofSeconds(10);
  private static final int MOST_TRIES = 5;
  private static final int MOST_PAGE = 1000;

  private final Profile profile;
  private final SSLSocketFactory trust;

  Api(Profile profile) {
    if (profile.token() == null) {
      throw new Failure(
          Exit.NOT_ALLOWED,
          "there is no token for %s: run passctl login, or set PASS_TOKEN"
              .formatted(profile.server()));
    }
    if (!profile.token().matches("[!-~]+")) {
      throw Failure.usage("a token is one word of ASCII");
    }
    this.profile = profile;
    this.trust = profile.authorities() == null ? null : Trust.only(profile.authorities());
  }

  static String base(String url) {
    if (!url.matches("https?://[\\w.:\\[\\]-]+(/[\\w./~-]*)?")) {
      throw Failure.usage("the server is a URL such as https://pass.example.org:8080");
    }
    return url.replaceFirst("/*(/api/v1/*)?$", "");
  }

  Reply get(String target) {
    return send(new Request("GET", target));
  }

  Optional<Reply> find(String target) {
    try {
      return Optional.of(get(target));
    } catch (Failure failure) {
      if (failure.exit == Exit.NOT_FOUND) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** The items of as many pages as it takes. */
  ArrayNode list(String target, int most) {
    ArrayNode items = Json.MAPPER.createArrayNode();
    String after = null;
    do {
      int limit = Math.min(MOST_PAGE, most - items.size());
      Request request = new Request("GET", target).query("limit", limit).query("after", after);
      JsonNode page = send(request).json();
      page.path("items").forEach(items::add);
      after = page.path("next").stringValue(null);
    } while (after != null && items.size() < most);
    return items;
  }

  Reply send(Request request) {
    return exchange(
        request, (bytes, etag) -> new Reply(Json.parse(bytes), new String(bytes, UTF_8), etag));
  }

  byte[] download(String target) {
    return exchange(new Request("GET", target), (bytes, etag) -> bytes);
  }

  private <T> T exchange(Request request, BiFunction<byte[], String, T> fromBodyAndEtag) {
    try {
      HttpURLConnection connection = open(request, PATIENCE);
      try (InputStream body = connection.getInputStream()) {
        byte[] bytes = body.readAllBytes();
        String type = String.valueOf(connection.getContentType());
        if (type.startsWith("text/html")) {
          throw new Failure(Exit.UNAVAILABLE, profile.server() + " is not a PASS controller");
        }
        return fromBodyAndEtag.apply(bytes, connection.getHeaderField("ETag"));
      }
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  /** Returns once the status is good. {@code silence} is how long a read may take. */
  HttpURLConnection open(Request request, Duration silence) throws IOException {
    HttpURLConnection connection = connect(request, silence);
    // A request over the rate limit has changed nothing.
    for (int i = 1; i < MOST_TRIES && connection.getResponseCode() == 429; i++) {
      connection.disconnect();
      pause(Duration.ofSeconds(Math.min(connection.getHeaderFieldInt("Retry-After", 1), 10)));
      connection = connect(request, silence);
    }
    int status = connection.getResponseCode();
    if (status / 100 == 2) {
      return connection;
    }
    try (InputStream body = connection.getErrorStream()) {
      throw Failure.ofProblem(status, Json.parse(body == null ? new byte[0] : body.readAllBytes()));
    }
  }

  Failure unreachable(IOException cause) {
    if (cause.getCause() instanceof CertificateException distrust) {
      // Its own text for an unknown authority is a list of Java's classes.
      String fault =
          distrust.getCause() instanceof CertPathBuilderException
              ? "its authority is unknown; name it with --ca"
              : distrust.getMessage();
      return new Failure(
          Exit.UNAVAILABLE,
          "the certificate of %s is not trusted: %s".formatted(profile.server(), fault));
    }
    String why = cause instanceof UnknownHostException ? "unknown host" : cause.getMessage();
    return new Failure(Exit.UNAVAILABLE, "no answer from %s: %s".formatted(profile.server(), why));
  }

  static void pause(Duration time) {
    LockSupport.parkNanos(time.toNanos());
  }

  private HttpURLConnection connect(Request request, Duration silence) throws IOException {
    URI uri = URI.create(profile.server() + "/api/v1" + request.target);
    var connection = (HttpURLConnection) uri.toURL().openConnection();
    if (trust != null && connection instanceof HttpsURLConnection secure) {
      secure.setSSLSocketFactory(trust);
    }
    connection.setInstanceFollowRedirects(false); // They would take the token along.
    connection.setConnectTimeout((int) CONNECTING.toMillis());
    connection.setReadTimeout((int) silence.toMillis());
    connection.setRequestMethod(request.method);
    connection.setRequestProperty("Authorization", "Bearer " + profile.token());
    connection.setRequestProperty("Accept", "*/*");
    request.headers.forEach(connection::setRequestProperty);
    if (request.body != null) {
      connection.setDoOutput(true);
      connection.getOutputStream().write(request.body);
    } else if (request.file != null) {
      connection.setDoOutput(true);
      connection.setFixedLengthStreamingMode(Files.size(request.file));
      Files.copy(request.file, connection.getOutputStream());
    }
    return connection;
  }
}

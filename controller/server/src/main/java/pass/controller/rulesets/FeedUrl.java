package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;

/** Paid feeds put their key in the user, the path or the query, so it prints as its host alone. */
record FeedUrl(URI uri) {
  private static final int MOST_LENGTH = 2048;

  FeedUrl {
    String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
    if (!scheme.equals("http") && !scheme.equals("https")) {
      throw new Unusable("a feed's URL starts with http:// or https://");
    }
    if (uri.getHost() == null || uri.getPort() > 65_535) {
      throw new Unusable("the URL has no valid host and port");
    }
    if (uri.toString().length() > MOST_LENGTH) {
      throw new Unusable("a URL has at most " + MOST_LENGTH + " characters");
    }
  }

  static FeedUrl parse(String text) {
    return new FeedUrl(uriOf(text));
  }

  /** Where a redirect leads. */
  FeedUrl follow(String location) {
    var next = new FeedUrl(uri.resolve(uriOf(location)));
    if (isSecure() && !next.isSecure()) {
      throw new Unusable(this + " redirects from https to http");
    }
    return next;
  }

  boolean hasServerOf(FeedUrl other) {
    return toString().equalsIgnoreCase(other.toString());
  }

  Optional<String> authorization() {
    return Optional.ofNullable(uri.getUserInfo())
        .map(user -> user.contains(":") ? user : user + ":")
        .map(user -> "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8)));
  }

  String withSecrets() {
    return uri.toString();
  }

  @Override
  public String toString() {
    return uri.getScheme() + "://" + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort());
  }

  private boolean isSecure() {
    return uri.getScheme().equalsIgnoreCase("https");
  }

  private static URI uriOf(String text) {
    try {
      return new URI(text);
    } catch (URISyntaxException e) {
      // Its message would repeat the URL.
      throw new Unusable("the URL is malformed at character " + (e.getIndex() + 1));
    }
  }
}

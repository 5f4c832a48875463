package pass.controller.rulesets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pass.controller.rulesets.FeedClient.Download;
import pass.controller.rulesets.FeedClient.Validators;

class FeedClientTest {
  @AutoClose private final FeedServer feed = new FeedServer();
  @AutoClose private final FeedServer mirror = new FeedServer();
  private FeedClient client = new FeedClient(Duration.ofMinutes(1), 1 << 20);

  FeedClientTest() throws IOException {}

  private Optional<Download> fetch(Validators known) {
    return client.fetch(FeedUrl.parse(feed.url()), known);
  }

  private void assertFails(String why) {
    assertRefused(() -> fetch(Validators.NONE), why);
  }

  private static void assertRefused(ThrowingCallable call, String why) {
    assertThatThrownBy(call)
        .isInstanceOf(Unusable.class)
        .hasMessageContaining(why)
        .hasMessageNotContaining("SECRET")
        .hasNoCause();
  }

  @Test
  void anUnchangedFeedIsNotDownloadedAgain() {
    feed.serve(new byte[] {1});
    Download first = fetch(Validators.NONE).orElseThrow();
    assertThat(fetch(first.validators())).isEmpty();

    feed.serve(new byte[] {2});
    assertThat(fetch(first.validators()).orElseThrow().body()).containsExactly(2);
  }

  @Test
  void aRedirectToAnotherServerIsFollowedWithoutThePassword() {
    feed.redirect(mirror.plainUrl() + "/rules");
    mirror.serve(new byte[] {1});

    assertThat(fetch(Validators.NONE).orElseThrow().body()).containsExactly(1);
    assertThat(feed.requests.get(0).getFirst("Authorization")).startsWith("Basic ");
    assertThat(mirror.requests.get(0).getFirst("Authorization")).isNull();
  }

  @Test
  void redirectsAreBoundedAndStayWithHttp() {
    feed.redirect("/SECRET/again");
    assertFails("more than 5 times");
    assertThat(feed.requests).hasSize(FeedClient.MOST_REDIRECTS + 1);

    feed.redirect(mirror.url().replace("http:", "ftp:"));
    assertFails("starts with http");

    FeedUrl secure = FeedUrl.parse(feed.url().replace("http:", "https:"));
    assertRefused(() -> secure.follow(feed.url()), "from https to http");
  }

  @Test
  void failuresNameTheirCauseAndNoSecret() {
    feed.fail(403);
    assertFails(feed.plainUrl() + " answered with status 403");

    feed.serve(new byte[(1 << 20) + 1]);
    assertFails("larger than 1 MiB");

    feed.answer(
        exchange -> {
          exchange.sendResponseHeaders(200, 100);
          exchange.getResponseBody().write(1);
          exchange.close();
        });
    assertFails("cut short");
  }

  @Test
  void aBodyThatNeverEndsIsGivenUp() {
    client = new FeedClient(Duration.ofSeconds(1), 1 << 20);
    feed.answer(exchange -> exchange.sendResponseHeaders(200, 0));
    assertFails("took more than 1 s");
  }

  @Test
  void onlyHttpUrlsAreFeeds() {
    for (String url :
        List.of("file:SECRET", "SECRET.rules", "http:///SECRET", "http://x/ SECRET")) {
      assertRefused(() -> FeedUrl.parse(url), "URL");
    }
  }
}

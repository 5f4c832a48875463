package pass.controller.rulesets;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.rulesets.FeedClient.Download;
import pass.controller.rulesets.FeedClient.Validators;
import pass.controller.rulesets.SharedSets.Result;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/** Keeps shared sets in step with their feeds. Whatever goes wrong, the old content stays. */
@Component
class Feeds {
  private static final Logger log = LoggerFactory.getLogger(Feeds.class);

  private final FeedClient client =
      new FeedClient(Duration.ofMinutes(5), Unpacker.SHARED.mostSent());
  private final FeedTable table;
  private final SharedSets shared;
  private final RuleSetTable sets;
  private final MeterRegistry meters;

  Feeds(FeedTable table, SharedSets shared, RuleSetTable sets, MeterRegistry meters) {
    this.table = table;
    this.shared = shared;
    this.sets = sets;
    this.meters = meters;
    Gauge.builder("pass.feeds.failing", table::failing).register(meters);
  }

  @Scheduled(fixedDelay = 5, timeUnit = TimeUnit.SECONDS)
  void refreshDue() {
    Instant now = Instant.now();
    for (String name : table.due(now)) {
      try {
        sets.locked(() -> table.claim(name, now.toEpochMilli()))
            .ifPresent(feed -> refresh(Caller.SYSTEM, WriteOptions.NONE, feed, false));
      } catch (Problem e) {
        log.warn("the feed of rule set {} changed nothing: {}", name, e.getMessage());
      }
    }
  }

  /** It takes the place of a download that is running. */
  Result refreshNow(Caller caller, WriteOptions options, String name, boolean isForced) {
    Optional<Feed> feed =
        sets.locked(
            () -> {
              options.check(shared.view(shared.existing(name), caller));
              return options.dryRun() ? table.find(name) : table.claim(name, Long.MAX_VALUE);
            });
    return refresh(
        caller,
        options,
        feed.orElseThrow(() -> Problem.conflict("this set has no feed")),
        isForced);
  }

  private Result refresh(Caller caller, WriteOptions options, Feed feed, boolean isForced) {
    try {
      Result result = download(caller, options, feed, isForced);
      meters.counter("pass.feeds.downloads", "outcome", "good").increment();
      return result;
    } catch (Unusable e) {
      throw failed(options, feed, new Problem(HttpStatus.BAD_GATEWAY, e.getMessage()));
    } catch (Problem e) {
      throw failed(options, feed, e);
    } catch (RuntimeException e) {
      log.error("the feed of rule set {} failed", feed.name(), e);
      String detail = "the controller's log has the cause";
      throw failed(options, feed, new Problem(HttpStatus.INTERNAL_SERVER_ERROR, detail));
    }
  }

  private Result download(Caller caller, WriteOptions options, Feed feed, boolean isForced) {
    Optional<Download> download = client.fetch(feed.url(), feed.validators());
    Optional<Prepared> prepared =
        download
            .map(fresh -> Unpacker.SHARED.unpack(fresh.body()))
            .filter(content -> !content.digest().equals(shared.existing(feed.name()).digest()))
            .map(shared::prepare);
    Validators validators = download.map(Download::validators).orElse(feed.validators());
    return sets.locked(
        () -> {
          if (!options.dryRun() && !table.finish(feed, validators, null)) {
            throw Problem.conflict("the feed was changed or refreshed during this download");
          }
          RuleSet before = shared.existing(feed.name());
          if (prepared.isEmpty()) {
            return shared.unchanged(caller, before);
          }
          prepared.get().checked().requireFit(before.isStrict());
          return shared.replace(caller, options, before, prepared.get(), isForced);
        });
  }

  // The validators stay those of the content in force, so what was refused is tried again.
  private Problem failed(WriteOptions options, Feed feed, Problem why) {
    meters.counter("pass.feeds.downloads", "outcome", "failed").increment();
    if (!options.dryRun()) {
      sets.locked(() -> table.finish(feed, feed.validators(), why.getMessage()));
    }
    return why;
  }
}

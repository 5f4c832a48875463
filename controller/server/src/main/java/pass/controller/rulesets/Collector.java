package pass.controller.rulesets;

import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Removes content that has been unused for the grace period. */
@Component
class Collector {
  private final RuleSetTable sets;
  private final RuleTexts texts;
  private final RuleChecker checker;

  Collector(RuleSetTable sets, RuleTexts texts, RuleChecker checker) {
    this.sets = sets;
    this.texts = texts;
    this.checker = checker;
  }

  @Scheduled(initialDelay = 10, fixedDelay = 60, timeUnit = TimeUnit.MINUTES)
  void collect() {
    collect(Instant.now());
    checker.removeLeftovers(Instant.now().minus(RuleTexts.GRACE).toEpochMilli());
  }

  void collect(Instant now) {
    boolean hasMore = true;
    while (hasMore) {
      hasMore = sets.locked(() -> texts.collect(now));
    }
  }
}

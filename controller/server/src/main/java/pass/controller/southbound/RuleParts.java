package pass.controller.southbound;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.springframework.stereotype.Component;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.ObjectType;
import pass.controller.protocol.Operation;
import pass.controller.protocol.Payload;
import pass.controller.rulesets.RuleFile;
import pass.controller.rulesets.RuleTexts;
import pass.controller.threads.Threads;

/** Rule sets cut into parts: one copy of each, however many agents are fetching it. */
@Component
final class RuleParts implements AutoCloseable {
  /** Small, since a policy may have to wait behind one part. */
  private static final int PART_BYTES = 48 << 10;

  private final RuleTexts texts;
  private final ExecutorService thread = Threads.pool("rule-text", 1);

  /** Used by that thread alone. */
  private final Map<String, SoftReference<List<Part>>> cache = new HashMap<>();

  RuleParts(RuleTexts texts) {
    this.texts = texts;
  }

  /** No parts if there is no such set. */
  CompletableFuture<List<Part>> of(String digest) {
    return CompletableFuture.supplyAsync(() -> load(digest), thread);
  }

  private List<Part> load(String digest) {
    List<Part> parts = cache.containsKey(digest) ? cache.get(digest).get() : null;
    if (parts == null) {
      parts = new ArrayList<>();
      for (RuleFile file : texts.files(digest).orElse(List.of())) {
        cut(digest, file, parts);
      }
      cache.values().removeIf(entry -> entry.refersTo(null));
      if (!parts.isEmpty()) {
        cache.put(digest, new SoftReference<>(parts));
      }
    }
    return parts;
  }

  private static void cut(String digest, RuleFile file, List<Part> parts) {
    int start = 0;
    do {
      int end = Math.min(start + PART_BYTES, file.data().length);
      String data = Base64.getEncoder().encodeToString(Arrays.copyOfRange(file.data(), start, end));
      var body = new Bodies.RuleText(digest, file.name(), data);
      parts.add(new Part(ObjectType.RULE_TEXT, Operation.PUT, Payload.of(body)));
      start = end;
    } while (start < file.data().length);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}

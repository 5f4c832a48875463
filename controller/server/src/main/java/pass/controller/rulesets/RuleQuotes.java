package pass.controller.rulesets;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;

/** Cuts one rule's text out of its set, at the line that the engine has named. */
@Component
final class RuleQuotes {
  private static final int MOST_CHARACTERS = 32_768;

  private record Place(String digest, String file, int line) {}

  private final ConcurrentLruCache<Place, Optional<String>> recent =
      new ConcurrentLruCache<>(512, this::cutAlone);
  private final RuleTexts texts;

  RuleQuotes(RuleTexts texts) {
    this.texts = texts;
  }

  Optional<String> of(RuleSet set, RuleResult rule) {
    var place = new Place(set.digest(), rule.file(), rule.line());
    return set.tenant() == 0 ? recent.get(place) : cut(place);
  }

  /** A shared set unpacks to tens of megabytes, so only one does at a time. */
  private synchronized Optional<String> cutAlone(Place place) {
    return cut(place);
  }

  private Optional<String> cut(Place place) {
    return texts.files(place.digest()).orElse(List.of()).stream()
        .filter(file -> file.name().equals(place.file()))
        .findFirst()
        .map(file -> continued(file.lines(), place.line() - 1))
        .filter(text -> !text.isEmpty())
        .map(
            text ->
                text.length() > MOST_CHARACTERS ? text.substring(0, MOST_CHARACTERS) + "…" : text);
  }

  private static String continued(List<String> lines, int first) {
    List<String> rule = new ArrayList<>();
    for (int i = first; i >= 0 && i < lines.size(); i++) {
      rule.add(lines.get(i));
      String line = lines.get(i).strip();
      if (!line.endsWith("\\") && !line.startsWith("#")) {
        break;
      }
    }
    return String.join("\n", rule).strip();
  }
}

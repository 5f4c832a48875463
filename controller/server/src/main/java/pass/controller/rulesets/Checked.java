package pass.controller.rulesets;

import static pass.controller.rulesets.RuleResult.LOADED;
import static pass.controller.rulesets.RuleResult.NOTICE;
import static pass.controller.rulesets.RuleResult.REJECTED;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import org.springframework.http.HttpStatus;
import pass.controller.web.Notice;
import pass.controller.web.Problem;

/** Some content, and the engine's result for each of its rules. */
record Checked(Content content, List<RuleResult> results) {
  private static final int SHOWN_ERRORS = 1000;
  private static final int SHOWN_WARNINGS = 100;

  List<RuleResult> with(String status) {
    return results.stream().filter(result -> result.status().equals(status)).toList();
  }

  Summary summary() {
    var categories = new TreeMap<String, Integer>();
    List<RuleResult> loaded = with(LOADED);
    loaded.stream()
        .map(RuleResult::category)
        .filter(Objects::nonNull)
        .forEach(name -> categories.merge(name, 1, Integer::sum));
    int files = content.files().size();
    return new Summary(files, content.size(), loaded.size(), with(REJECTED).size(), categories);
  }

  /** Even a lenient write is refused if nothing loads: it would switch inspection off. */
  void requireFit(boolean isStrict) {
    List<RuleResult> rejected = with(REJECTED);
    if (with(LOADED).isEmpty() && rejected.isEmpty()) {
      throw Problem.invalid(null, "there is no rule in it");
    } else if (with(LOADED).isEmpty()) {
      throw refusal("none of the %d rules loads".formatted(rejected.size()), rejected);
    } else if (isStrict && !rejected.isEmpty()) {
      throw refusal(counts() + "; in lenient mode the others would be taken", rejected);
    }
  }

  List<Notice> warnings() {
    var remarks = new ArrayList<>(with(REJECTED));
    boolean hasRejected = !remarks.isEmpty();
    remarks.addAll(with(NOTICE));
    var warnings = new ArrayList<>(notices(remarks, SHOWN_WARNINGS));
    if (hasRejected) {
      warnings.add(0, Notice.of(counts()));
    }
    if (remarks.size() > SHOWN_WARNINGS) {
      warnings.add(Notice.of("and " + (remarks.size() - SHOWN_WARNINGS) + " more"));
    }
    return warnings;
  }

  private String counts() {
    return "%d rules loaded, %d rejected".formatted(with(LOADED).size(), with(REJECTED).size());
  }

  // The detail quotes nothing of the content, which may be a page that repeats a feed's key.
  private static Problem refusal(String detail, List<RuleResult> rejected) {
    return new Problem(HttpStatus.UNPROCESSABLE_CONTENT, detail)
        .with("errors", notices(rejected, SHOWN_ERRORS));
  }

  private static List<Notice> notices(List<RuleResult> results, int most) {
    return results.stream().limit(most).map(result -> Notice.of(result.toString())).toList();
  }
}

package pass.controller.rulesets;

import static java.util.Comparator.comparing;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** What {@code pass-engine -T --json} prints. */
record EngineReport(List<Line> rules, List<Line> notices) {
  record Line(
      String file,
      int line,
      int column,
      Long sid,
      String status,
      String category,
      String msg,
      String error,
      String message) {}

  /** In the order of the files. {@code folder} is taken out of their names wherever they occur. */
  static List<RuleResult> read(String json, String folder) {
    EngineReport report = JsonMapper.shared().readValue(json, EngineReport.class);
    return Stream.concat(report.rules.stream(), report.notices.stream())
        .map(line -> resultOf(line, folder))
        .sorted(comparing(RuleResult::file).thenComparingInt(RuleResult::line))
        .toList();
  }

  private static RuleResult resultOf(Line line, String folder) {
    String detail = line.status == null ? line.message : line.error;
    return new RuleResult(
        line.file.replace(folder, ""),
        line.line,
        line.column,
        line.sid,
        line.status == null ? RuleResult.NOTICE : line.status,
        line.category == null ? null : line.category.toLowerCase(Locale.ROOT),
        line.msg,
        detail == null ? null : detail.replace(folder, ""));
  }
}

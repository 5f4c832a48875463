package pass.controller.alerts;

import io.swagger.v3.oas.annotations.Parameter;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.boot.convert.DurationStyle;
import pass.controller.web.Json;
import pass.controller.web.Problem;

/** The query parameters that choose alerts. Those that are left out are null. */
record Filter(
    @Parameter(description = "An RFC 3339 time, or an age such as 15m, 2h or 7d") String since,
    @Parameter(description = "Likewise; this moment itself is left out") String until,
    @Parameter(description = "One or more, with commas") String sid,
    @Parameter(description = "This number or a lower (worse) one") String severity,
    @Parameter(description = "allowed or blocked") String action,
    @Parameter(description = "The event_type, such as alert or drop") String type,
    @Parameter(description = "An address or a prefix, at either end") String address,
    String source,
    String destination,
    @Parameter(description = "At either end") String port,
    String sourcePort,
    String destinationPort,
    String policy,
    String device,
    @Parameter(description = "Anywhere in the record, in any case") String text,
    @Parameter(description = "Under /operator: only this tenant's") String tenant) {
  private static final int MOST_SIDS = 100;

  /** A mistyped filter would otherwise seem to match everything. */
  static void refuseUnknown(Set<String> given, String... others) {
    Set<String> known = new TreeSet<>(List.of(others));
    Arrays.stream(Filter.class.getRecordComponents()).forEach(part -> known.add(part.getName()));
    for (String name : given) {
      if (!known.contains(name)) {
        throw Problem.badRequest(
            "unknown parameter \"%s\" (this route has %s)"
                .formatted(name, String.join(", ", known)));
      }
    }
  }

  Where narrow(Where all) {
    if (action != null && !Set.of("allowed", "blocked").contains(action)) {
      throw Problem.badRequest("action is allowed or blocked");
    }
    Where where =
        all.andIfGiven("happened >= ?", time("since", since))
            .andIfGiven("happened < ?", time("until", until))
            .andIfGiven("severity <= ?", number("severity", severity))
            .andIfGiven("action = ?", action)
            .andIfGiven("type = ?", type)
            .andIfGiven("(source_port = ? OR destination_port = ?)", number("port", port))
            .andIfGiven("source_port = ?", number("sourcePort", sourcePort))
            .andIfGiven("destination_port = ?", number("destinationPort", destinationPort))
            .andIfGiven("policy = ?", policy)
            .andIfGiven("device = ?", device)
            .andIfGiven("lower(event) LIKE lower(?) ESCAPE '!'", pattern());
    where = within(where, "address", address, "source", "destination");
    where = within(where, "source", source, "source");
    where = within(where, "destination", destination, "destination");
    return sid == null ? where : withSids(where);
  }

  private Where withSids(Where where) {
    Object[] sids = Arrays.stream(sid.split(",", -1)).map(one -> number("sid", one)).toArray();
    if (sids.length > MOST_SIDS) {
      throw Problem.badRequest("sid takes at most " + MOST_SIDS + " numbers");
    }
    return where.and(
        "sid IN (" + String.join(",", Collections.nCopies(sids.length, "?")) + ")", sids);
  }

  /** The text as the stored JSON spells it. */
  private String pattern() {
    if (text == null) {
      return null;
    }
    String quoted = Json.text(text);
    return "%" + quoted.substring(1, quoted.length() - 1).replaceAll("[!%_]", "!$0") + "%";
  }

  private static Where within(Where where, String name, String text, String... columns) {
    if (text == null) {
      return where;
    }
    Addresses.Range range =
        Addresses.range(text)
            .orElseThrow(() -> Problem.badRequest(name + " is an address, or a prefix with a /"));
    String condition = "(" + String.join(" BETWEEN ? AND ? OR ", columns) + " BETWEEN ? AND ?)";
    Object[] ends = {range.first(), range.last(), range.first(), range.last()};
    return where.and(condition, Arrays.copyOf(ends, 2 * columns.length));
  }

  static Long number(String name, String text) {
    if (text != null && !text.matches("[0-9]{1,18}")) {
      throw Problem.badRequest(name + " is a whole number");
    }
    return text == null ? null : Long.valueOf(text);
  }

  private static Long time(String name, String text) {
    if (text == null) {
      return null;
    } else if (text.matches("[0-9]{1,6}[smhd]")) {
      return Times.micros(Instant.now().minus(DurationStyle.SIMPLE.parse(text)));
    }
    // The plus of an offset arrives as a space unless it was escaped.
    return Times.parse(text.replace(' ', '+'))
        .orElseThrow(
            () -> Problem.badRequest(name + " is a time such as 2025-01-31T12:00:00Z, or 15m"));
  }
}

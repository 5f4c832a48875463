package pass.controller.alerts;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoUnit;
import java.util.OptionalLong;

/** Times as microseconds since 1970. */
final class Times {
  /** EVE writes its offset as +0100, and RFC 3339 as +01:00 or Z. */
  private static final DateTimeFormatter FORMAT =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter();

  private Times() {}

  static long micros(Instant time) {
    return Math.addExact(
        Math.multiplyExact(time.getEpochSecond(), 1_000_000), time.getNano() / 1000);
  }

  static OptionalLong parse(String text) {
    try {
      return text == null
          ? OptionalLong.empty()
          : OptionalLong.of(micros(FORMAT.parse(text, OffsetDateTime::from).toInstant()));
    } catch (DateTimeException | ArithmeticException e) {
      return OptionalLong.empty();
    }
  }

  static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}

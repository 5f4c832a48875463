package pass.ctl;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A length of time, as a number and a unit. */
final class Span implements ITypeConverter<Duration> {
  private static final Map<Character, ChronoUnit> UNITS =
      Map.of(
          's',
          ChronoUnit.SECONDS,
          'm',
          ChronoUnit.MINUTES,
          'h',
          ChronoUnit.HOURS,
          'd',
          ChronoUnit.DAYS);

  @Override
  public Duration convert(String text) {
    if (!text.matches("[0-9]{1,8}[smhd]")) {
      throw new TypeConversionException("expected a time such as 30s, 15m, 2h or 7d");
    }
    int last = text.length() - 1;
    return Duration.of(Long.parseLong(text.substring(0, last)), UNITS.get(text.charAt(last)));
  }
}

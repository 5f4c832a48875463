package pass.ctl;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Numbers for people. */
final class Figures {
  private static final String[] PREFIXES = {"n", "µ", "m", "", "k", "M", "G", "T"};
  private static final int PLAIN = 3;

  private Figures() {}

  /** To three digits, with an SI prefix: 1.25 Gbit/s. */
  static String of(double value, String unit) {
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
    int thousands = value == 0 ? 0 : Math.floorDiv(rounded.precision() - rounded.scale() - 1, 3);
    int index = Math.max(0, Math.min(PREFIXES.length - 1, PLAIN + thousands));
    String digits = rounded.movePointLeft(3 * (index - PLAIN)).stripTrailingZeros().toPlainString();
    return digits + " " + PREFIXES[index] + unit;
  }

  static String percent(double part) {
    return String.format(Locale.ROOT, "%.0f%%", 100 * part);
  }

  static String share(double part) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * part);
  }

  static String error(double part) {
    return String.format(Locale.ROOT, "%+.1f%%", 100 * part);
  }

  static String times(double ratio) {
    return String.format(Locale.ROOT, "%.2f×", ratio);
  }
}

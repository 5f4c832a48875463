package pass.controller.web;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of things that appear in a URL. */
public final class Names {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,62}");

  private Names() {}

  public static String check(@Nullable String pointer, @Nullable String name) {
    if (name == null || !NAME.matcher(name).matches()) {
      throw Problem.invalid(
          pointer,
          "a name is 1 to 63 letters, digits, \".\", \"_\" and \"-\", and starts with a letter or"
              + " digit");
    }
    return name;
  }
}

package pass.controller.rulesets;

import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;
import pass.controller.web.SavedText;

/** One file of a rule set, byte for byte. Its name is never a path. */
@SuppressWarnings("ArrayRecordComponent") // Tens of megabytes, which nobody compares or changes.
public record RuleFile(String name, byte[] data) {
  /** For people to read, in the encodings that the engine knows. */
  List<String> lines() {
    try {
      return SavedText.of(data).lines().toList();
    } catch (CharacterCodingException notUnicode) {
      return new String(data, Charset.forName("windows-1252")).lines().toList();
    }
  }
}

package pass.controller.web;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;

/** Text as editors save it, in the encodings that the engine reads. */
public final class SavedText {
  private static final String MARK = "\uFEFF";

  private SavedText() {}

  /** Without its byte order mark. */
  public static String of(byte[] file) throws CharacterCodingException {
    String text = charset(file).newDecoder().decode(ByteBuffer.wrap(file)).toString();
    return text.startsWith(MARK) ? text.substring(1) : text;
  }

  /** UTF-16 if it starts so, with or without a mark, and else UTF-8. */
  public static Charset charset(byte[] file) {
    for (Charset wide : List.of(UTF_16LE, UTF_16BE)) {
      String start = new String(file, 0, Math.min(file.length, 4), wide);
      if (start.startsWith(MARK) || start.matches("[\\x01-\\x7f]{2}")) {
        return wide;
      }
    }
    return UTF_8;
  }
}

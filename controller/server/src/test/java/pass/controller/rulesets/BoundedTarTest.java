package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedTarTest {
  private static final int BLOCK = 512;

  @Test
  void holesInAMemberThatIsPassedOverAreBounded() {
    assertThat(Archive.ruleFiles(before(hole(128 << 20), 1))).hasSize(1);
    for (byte[] tar : new byte[][] {before(hole(129 << 20), 1), before(hole(1L << 32), 5000)}) {
      assertThatThrownBy(() -> Archive.ruleFiles(tar)).hasMessageContaining("128 MiB of holes");
    }
  }

  @ParameterizedTest
  @ValueSource(chars = {'K', 'x', 'g'})
  void headersThatExtendEachOtherAreBounded(char type) {
    byte[] extension = header("extension", type);
    assertThat(Archive.ruleFiles(before(extension, 15))).hasSize(1);
    for (int times : new int[] {16, 100_000}) {
      assertThatThrownBy(() -> Archive.ruleFiles(before(extension, times)))
          .hasMessageContaining("more than 16 headers");
    }
  }

  /** An archive that ends with an empty rule file. */
  private static byte[] before(byte[] header, int times) {
    var tar = new ByteArrayOutputStream();
    for (int i = 0; i < times; i++) {
      tar.writeBytes(header);
    }
    tar.writeBytes(header("a.rules", '0'));
    tar.writeBytes(new byte[2 * BLOCK]);
    return tar.toByteArray();
  }

  /** In GNU's old format: no data, at the end of so many bytes. */
  private static byte[] hole(long size) {
    byte[] header = header("README", 'S');
    put(header, 386, "%011o\0%011o".formatted(size, 0));
    put(header, 483, "%011o".formatted(size));
    return header;
  }

  private static byte[] header(String name, char type) {
    byte[] header = new byte[BLOCK];
    put(header, 0, name);
    put(header, 156, String.valueOf(type));
    put(header, 257, "ustar  ");
    return header;
  }

  private static void put(byte[] header, int at, String text) {
    System.arraycopy(text.getBytes(US_ASCII), 0, header, at, text.length());
  }
}

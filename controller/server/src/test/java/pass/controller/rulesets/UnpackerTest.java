package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pass.controller.rulesets.Archives.gzip;
import static pass.controller.rulesets.Archives.rule;
import static pass.controller.rulesets.Archives.tarGz;

import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;

class UnpackerTest {
  private static List<String> names(byte[] sent) {
    return Unpacker.SHARED.unpack(sent).files().stream().map(RuleFile::name).toList();
  }

  private static void assertRefused(byte[] sent, String why) {
    assertThatThrownBy(() -> names(sent)).isInstanceOf(Unusable.class).hasMessageContaining(why);
  }

  @Test
  void theDigestIsThatOfTheProtocolWhateverTheOrderAndPacking() throws Exception {
    byte[] spelled = ("B.rules\0" + "2\0xya.rules\0" + "0\0").getBytes(UTF_8);
    String digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(spelled));

    Content content = Unpacker.SHARED.unpack(tarGz("x/a.rules", "", "y/B.rules", "xy"));

    assertThat(content.digest()).isEqualTo(digest);
    assertThat(Content.of(Content.unpack("", content.pack()).files()).digest()).isEqualTo(digest);
  }

  @Test
  void aLoneFileKeepsItsBytesInAnyEncoding() {
    byte[] text = rule(1).getBytes(UTF_16);
    for (byte[] sent : List.of(text, gzip(text))) {
      assertThat(Unpacker.SHARED.unpack(sent).files().get(0).data()).isEqualTo(text);
    }
  }

  @Test
  void onlyVisibleRulesFilesCountAndOnlyByTheirBaseNames() {
    byte[] sent =
        tarGz(
            new TarArchiveEntry("folder.rules/"),
            "rules/LICENSE",
            "text",
            "rules/._a.rules",
            "\0",
            "../../a.rules",
            rule(1),
            "/b.rules",
            rule(2),
            "windows\\c.rules",
            rule(3));
    assertThat(names(sent)).containsExactly("a.rules", "b.rules", "c.rules");
  }

  @Test
  void twoMembersOfOneNameAreRefusedAndBothNamed() {
    assertRefused(
        tarGz("old/a.rules", rule(1), "new/a.rules", rule(2)),
        "\"old/a.rules\" and \"new/a.rules\"");
  }

  @Test
  void whatIsNotPlainRulesIsRefusedWithItsReason() {
    var link = new TarArchiveEntry("a.rules", TarConstants.LF_SYMLINK);
    link.setLinkName("b.rules");
    byte[] whole = tarGz("a.rules", rule(1));

    assertRefused(tarGz(link), "not a plain file");
    assertRefused(tarGz("a*\n.rules", rule(1)), "\"a*?.rules\" needs a name");
    assertRefused(tarGz("README", "text"), "no .rules file");
    assertRefused(tarGz("a.rules", gzip(new byte[9])), "compressed once more");
    assertRefused(gzip(gzip(new byte[9])), "compressed once more");
    assertRefused(Arrays.copyOf(whole, whole.length - 9), "cannot be decompressed");
    assertRefused(new byte[] {'P', 'K', 3, 4}, "zip");
  }

  @Test
  void sizeRatioAndCountAreLimited() {
    var small = new Unpacker("rules", 1 << 20, 2 << 20, 2);
    Object[] many =
        IntStream.rangeClosed(0, Archive.MOST_FILES)
            .boxed()
            .flatMap(n -> Stream.of(n + ".rules", ""))
            .toArray();

    assertThat(small.unpack(gzip(new byte[2 << 20])).size()).isEqualTo(2 << 20);
    assertThatThrownBy(() -> small.unpack(gzip(new byte[(2 << 20) + 1])))
        .hasMessageContaining("2 MiB once decompressed");
    assertThatThrownBy(() -> small.unpack(new byte[(1 << 20) + 1])).hasMessageContaining("1 MiB");
    assertThatThrownBy(() -> small.unpack("a\nb\nc\n".getBytes(UTF_8)))
        .hasMessageContaining("2 lines");
    assertRefused(gzip(new byte[8 << 20]), "200 times");
    assertRefused(tarGz(many), "more than 1000 .rules files");
  }

  @Test
  void anArchiveHasAtMost10000Members() {
    Object[] members =
        IntStream.rangeClosed(0, 10_000)
            .boxed()
            .flatMap(n -> n == 0 ? Stream.of("a.rules", rule(1)) : Stream.of(n + ".txt", ""))
            .toArray();

    byte[] full = tarGz(Arrays.copyOf(members, 2 * 10_000));
    assertThat(Unpacker.SHARED.unpack(full).size()).isEqualTo(rule(1).length());
    assertRefused(tarGz(members), "more than 10000 members");
  }

  @Test
  void aDamagedArchiveIsReadOrRefusedButNeverBreaksTheReader() {
    byte[] packed = tarGz("a.rules", rule(1), "x".repeat(150) + "/b.rules", rule(2));
    byte[] tar = Packed.read(packed, in -> in.readAllBytes());
    var random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
      byte[] damaged = Arrays.copyOf(tar, 300 + random.nextInt(tar.length));
      for (int flips = 0; flips < 4; flips++) {
        damaged[random.nextInt(Math.min(damaged.length, 2600))] = (byte) random.nextInt();
      }
      try {
        assertThat(names(damaged)).isNotEmpty().noneMatch(name -> name.contains("/"));
      } catch (Unusable e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 2999);
  }

  @Test
  void anEndingInCapitalsBecomesOneThatTheEngineReads() {
    Content content = Unpacker.SHARED.unpack(Archives.tarGz("Web.RULES", Archives.rule(1)));

    assertThat(content.files()).map(RuleFile::name).containsExactly("Web.rules");
  }
}

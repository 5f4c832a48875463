package pass.controller.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.settings.Flags;
import pass.controller.simulator.Peer;
import pass.controller.simulator.TestDevice;
import pass.controller.store.Schema;
import pass.controller.store.Transactions;
import pass.controller.support.Api;
import pass.controller.support.Postgres;
import pass.controller.support.Scratch;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;

/**
 * Each folder of {@code released} has a release's backup, unpacked, with a row in every table, and
 * what that release replied. Its keys are for tests alone. Add a folder for each new schema, and
 * never change one.
 */
class BackupTest {
  private static final Path RELEASED = Path.of("src/test/resources/released");
  private static final Path FIRST = RELEASED.resolve("schema-8/backup.jsonl");

  static List<Arguments> releases() throws IOException {
    try (Stream<Path> folders = Files.list(RELEASED)) {
      return folders
          .flatMap(folder -> Arrays.stream(Vendor.values()).map(on -> Arguments.of(folder, on)))
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void whatAReleaseStoredOpensWhole(Path release, Vendor vendor) throws IOException {
    Flags flags = empty(vendor);
    Restore.read(flags, packed(Files.readString(release.resolve("backup.jsonl"))));
    JsonNode known = Json.parse(Files.readString(release.resolve("replies.json")));

    try (TestController controller = start(flags)) {
      Api api = controller.api(known.get("token").asString());
      for (var reply : known.get("replies").properties()) {
        assertHolds(reply.getKey(), api.get(reply.getKey()).expect(200).json(), reply.getValue());
      }
      assertThat(api.post("/devices", "{name: later}").expect(201).at("/token"))
          .endsWith(known.get("authority").asString());
      api.put("/tenants/acme/variables", "{HTTP_PORTS: 82}").expect(200);
      api.post("/tenants/acme/rollback", "{revision: %s}".formatted(known.get("rollback")))
          .expect(200);
      assertThat(api.get("/tenants/acme/rules").text()).contains("earlier");
    }
  }

  @Test
  void someReleaseHasARowInEachOfTodaysTables() throws Exception {
    List<String> filled = new ArrayList<>();
    for (var release : RELEASED.toFile().listFiles()) {
      List<String> lines = Files.readAllLines(release.toPath().resolve("backup.jsonl"));
      for (int i = 1; i < lines.size(); i++) {
        if (lines.get(i).startsWith("[") && lines.get(i - 1).startsWith("{")) {
          filled.add(Json.parse(lines.get(i - 1)).get("table").asString());
        }
      }
    }
    try (var tables = new Tables(TestController.shared(Vendor.SQLITE).flags())) {
      for (Schema schema : Schema.values()) {
        assertThat(tables.names(schema)).isNotEmpty().isSubsetOf(filled);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void rowsComeBackAsTheyWere(Vendor vendor) throws IOException {
    Flags flags = empty(vendor);
    String original = Files.readString(FIRST);
    Restore.read(flags, packed(original));
    Path again = Scratch.directory().resolve("again");

    Backup.write(flags, again);

    // A restore forgets who was connected, and who held the outlet.
    List<String> changed = List.of("devices", "replicas", "alert_outlet");
    assertThat(rows(unpacked(again), changed))
        .containsExactlyInAnyOrderElementsOf(rows(original, changed));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(again)))
        .isEqualTo("rw-------");
    assertThatThrownBy(() -> Backup.write(flags, again)).hasMessageContaining("replaces no file");
    assertThat(again).isNotEmptyFile();
  }

  @ParameterizedTest
  @EnumSource
  void aRunningControllerMovesToTheOtherDatabaseWithItsDevices(Vendor vendor) throws Exception {
    TestController old = TestController.shared(vendor);
    TestTenant kept = old.newTenant();
    Path file = Scratch.directory().resolve("backup");
    try (TestDevice device = TestDevice.enrol(old);
        Peer peer = device.hello(0)) {
      long applied = peer.applyNextGroup().get(0).group().id();
      // In the midst of a write, of which it must hold nothing, and for which it must not wait.
      JdbcClient jdbc = old.bean(JdbcClient.class);
      old.bean(Transactions.class)
          .run(
              () -> {
                String rename = "UPDATE tenants SET name = ? WHERE uid = ?";
                jdbc.sql(rename).params("halfway", kept.uid()).update();
                Backup.write(old.flags(), file);
                jdbc.sql(rename).params(kept.name(), kept.uid()).update();
              });
      long lost = old.newTenant().uid();
      Flags flags = empty(vendor == Vendor.SQLITE ? Vendor.POSTGRES : Vendor.SQLITE);

      Restore.read(flags, file);

      try (TestController restored = start(flags);
          Peer again = device.via(restored).hello(applied)) {
        assertThat(again.nextGroup().get(0).group().operation()).hasToString("CLEAR");
        restored.api(kept.admin().token()).get(kept.path("/config")).expect(200);
        assertThat(restored.newTenant().uid()).isGreaterThan(lost);
      }
      assertThatThrownBy(() -> Restore.read(flags, file)).hasMessageContaining("replaces no data");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aDamagedOrNewerBackupLeavesTheDatabaseFreeForAGoodOne(Vendor vendor) throws IOException {
    String text = Files.readString(FIRST);
    byte[] whole = Files.readAllBytes(packed(text));
    byte[] flipped = whole.clone();
    flipped[flipped.length - 6] ^= 1;
    Map<Path, String> causes =
        Map.of(
            file(new byte[0]), "cut short",
            file(Arrays.copyOf(whole, whole.length - 1)), "cut short",
            file(flipped), "damaged",
            file("SQLite format 3".getBytes(UTF_8)), "no backup of pass-controller",
            packed(text.replaceFirst("\n\\[.*", "")), "not all there",
            packed(text.replace("\"format\":1", "\"format\":2")), "format 2, from a newer",
            packed(text.replace("\"version\":\"8\"", "\"version\":\"999\"")), "999, from a newer",
            packed(text.replace("\"alert_spool\"", "\"alert; DROP\"")), "does not fit");
    Flags flags = empty(vendor);

    causes.forEach(
        (file, cause) ->
            assertThatThrownBy(() -> Restore.read(flags, file)).hasMessageContaining(cause));

    assertThat(Restore.read(flags, packed(text))).isEqualTo(rows(text, List.of()).size());
  }

  /** Replies may gain members. */
  private static void assertHolds(String place, JsonNode found, JsonNode stored) {
    if (stored.isObject()) {
      stored.forEachEntry((name, it) -> assertHolds(place + "/" + name, found.path(name), it));
    } else if (stored.isArray()) {
      assertThat(found.size()).as(place).isEqualTo(stored.size());
      for (int i = 0; i < stored.size(); i++) {
        assertHolds(place + "/" + i, found.get(i), stored.get(i));
      }
    } else {
      assertThat(found.toString()).as(place).isEqualTo(stored.toString());
    }
  }

  private static List<String> rows(String backup, List<String> leftOut) {
    List<String> rows = new ArrayList<>();
    String table = "";
    for (String line : backup.lines().toList()) {
      if (line.startsWith("{")) {
        table = Json.parse(line).path("table").asString("");
      } else if (!leftOut.contains(table)) {
        rows.add(table + Json.parse(line));
      }
    }
    return rows;
  }

  private static Flags empty(Vendor vendor) {
    Flags flags = new Flags();
    flags.data = Scratch.directory().resolve("data");
    flags.database = vendor == Vendor.POSTGRES ? Postgres.shared().newDatabase() : null;
    return flags;
  }

  private static TestController start(Flags flags) {
    String place = flags.database == null ? "--data=" + flags.data : "--database=" + flags.database;
    return TestController.start(List.of(place, "--alert-days=36500"));
  }

  private static Path file(byte[] content) throws IOException {
    return Files.write(Scratch.directory().resolve("backup"), content);
  }

  private static Path packed(String text) throws IOException {
    Path file = Scratch.directory().resolve("backup");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      out.write(text.getBytes(UTF_8));
    }
    return file;
  }

  private static String unpacked(Path file) throws IOException {
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}

package pass.controller.planning;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;
import pass.controller.policies.Translator;
import pass.controller.programs.Programs;
import pass.controller.rulesets.RuleFile;
import pass.controller.rulesets.RuleTexts;
import pass.controller.settings.Flags;
import pass.controller.web.Notice;
import pass.controller.web.Problem;

/** Sets a {@link Rig} up in a folder of its own, and removes that afterwards. */
@Component
final class Rigs {
  interface Use<T> {
    T of(Rig rig) throws IOException;
  }

  private static final Logger log = LoggerFactory.getLogger(Rigs.class);
  private static final Rig.Allowance ALLOWANCE = new Rig.Allowance(Duration.ofMinutes(8), 4L << 30);

  private final Programs programs;
  private final Translator translator;
  private final RuleTexts texts;
  private final Path scratch;

  Rigs(Programs programs, Translator translator, RuleTexts texts, Flags flags) throws IOException {
    this.programs = programs;
    this.translator = translator;
    this.texts = texts;
    scratch = Files.createDirectories(flags.data.resolve("plans").toAbsolutePath());
    removeAbandoned(scratch);
  }

  /** {@code isMade} is for {@link Inspection#document}. */
  <T> T with(Inspection inspection, boolean isMade, Use<T> use) throws IOException {
    Path folder = Files.createTempDirectory(scratch, null);
    try (FileChannel claim = claimOn(folder)) {
      claim.lock();
      return use.of(new Rig(programs, folder, layOut(inspection, isMade, folder), ALLOWANCE));
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  /** What a killed controller has left. Another process with the same data keeps what it uses. */
  static void removeAbandoned(Path scratch) {
    for (File folder : scratch.toFile().listFiles(File::isDirectory)) {
      try (FileChannel claim = claimOn(folder.toPath())) {
        if (claim.tryLock() != null) {
          FileSystemUtils.deleteRecursively(folder);
        }
      } catch (IOException | OverlappingFileLockException e) {
        log.warn("{} is left as it is: {}", folder, e.toString());
      }
    }
  }

  private static FileChannel claimOn(Path folder) throws IOException {
    // No rule set's name starts with a dot.
    return FileChannel.open(folder.resolve(".claim"), CREATE, WRITE);
  }

  private List<String> layOut(Inspection inspection, boolean isMade, Path folder)
      throws IOException {
    Translator.Translation translation = translator.translate(inspection.document(isMade));
    for (Notice error : translation.errors()) {
      throw Problem.invalid(null, "this policy cannot be run by itself: " + error.detail());
    }
    Path tables = Files.writeString(folder.resolve("tables.json"), translation.tables());
    List<String> arguments = new ArrayList<>(List.of("--tables", tables.toString()));
    for (var set : inspection.ruleSets().entrySet()) {
      Path files = Files.createDirectory(folder.resolve(set.getKey()));
      for (RuleFile file : filesOf(set.getValue())) {
        Files.write(files.resolve(file.name()), file.data());
      }
      arguments.addAll(List.of("--rule-set", set.getKey() + "=" + files));
    }
    for (var dataset : inspection.datasets().entrySet()) {
      // Its one file is named for its type.
      RuleFile file = filesOf(dataset.getValue()).get(0);
      Path path = Files.write(Files.createTempFile(folder, "dataset", ""), file.data());
      String key = "datasets." + dataset.getKey();
      arguments.addAll(
          List.of("--set", key + ".type=" + file.name(), "--set", key + ".load=" + path));
    }
    return arguments;
  }

  private List<RuleFile> filesOf(String digest) {
    return texts
        .files(digest)
        .orElseThrow(() -> Problem.conflict("the device's rules have just changed; try again"));
  }
}

package pass.controller.planning;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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

  // Far longer than a rig may run.
  private static final Duration ABANDONED = Duration.ofHours(1);

  private final Programs programs;
  private final Translator translator;
  private final RuleTexts texts;
  private final Path scratch;

  Rigs(Programs programs, Translator translator, RuleTexts texts, Flags flags) throws IOException {
    this.programs = programs;
    this.translator = translator;
    this.texts = texts;
    scratch = Files.createDirectories(flags.data.resolve("plans").toAbsolutePath());
  }

  /** {@code isMade} is for {@link Inspection#document}. */
  <T> T with(Inspection inspection, boolean isMade, Use<T> use) throws IOException {
    long before = System.currentTimeMillis() - ABANDONED.toMillis();
    for (File left : scratch.toFile().listFiles(file -> file.lastModified() < before)) {
      FileSystemUtils.deleteRecursively(left);
    }
    Path folder = Files.createTempDirectory(scratch, null);
    try {
      return use.of(new Rig(programs, folder, layOut(inspection, isMade, folder)));
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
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

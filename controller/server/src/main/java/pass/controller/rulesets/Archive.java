package pass.controller.rulesets;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** The .rules files of a tar archive, by their base names. Nothing is unpacked to disk. */
final class Archive {
  static final int MOST_MEMBERS = 10_000;
  static final int MOST_FILES = 1_000;

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}");
  private static final String ENDING = ".rules";
  private static final int SHOWN_PATH = 200;

  private Archive() {}

  static List<RuleFile> ruleFiles(byte[] tar) {
    var files = new ArrayList<RuleFile>();
    var paths = new HashMap<String, String>();
    try (var in = new BoundedTar(tar)) {
      int members = 0;
      for (var member = in.getNextEntry(); member != null; member = in.getNextEntry()) {
        if (++members > MOST_MEMBERS) {
          throw Unusable.tooLarge("the archive has more than " + MOST_MEMBERS + " members");
        }
        String path = member.getName();
        String name = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
        String folded = name.toLowerCase(Locale.ROOT);
        // Editors and macOS keep hidden files beside the real ones.
        if (member.isDirectory() || name.startsWith(".") || !folded.endsWith(ENDING)) {
          continue;
        }
        vet(member, name);
        String twin = paths.put(folded, path);
        if (twin != null) {
          throw new Unusable(
              "the members %s and %s have one name: rename or remove one"
                  .formatted(shown(twin), shown(path)));
        }
        if (paths.size() > MOST_FILES) {
          throw Unusable.tooLarge("the archive has more than " + MOST_FILES + " .rules files");
        }
        // The engine passes over a file whose ending is in capitals.
        String stem = name.substring(0, name.length() - ENDING.length());
        files.add(new RuleFile(stem + ENDING, in.readAllBytes()));
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new Unusable("the archive is damaged or cut short");
    }
    if (files.isEmpty()) {
      throw new Unusable("the archive has no .rules file");
    }
    return files;
  }

  /** As a .tar.gz, which gives these files again. */
  static void write(List<RuleFile> files, OutputStream out) throws IOException {
    try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(out))) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (RuleFile file : files) {
        var member = new TarArchiveEntry(file.name());
        member.setSize(file.data().length);
        tar.putArchiveEntry(member);
        tar.write(file.data());
        tar.closeArchiveEntry();
      }
    }
  }

  private static void vet(TarArchiveEntry member, String name) {
    String place = "the member " + shown(member.getName());
    boolean isSpecial = member.isFIFO() || member.isBlockDevice() || member.isCharacterDevice();
    if (member.isSymbolicLink() || member.isLink() || member.isSparse() || isSpecial) {
      throw new Unusable(place + " is not a plain file");
    }
    if (!NAME.matcher(name).matches()) {
      throw new Unusable(place + " needs a name of at most 128 of a-z A-Z 0-9 _ . -");
    }
  }

  private static String shown(String path) {
    String end = path.substring(Math.max(0, path.length() - SHOWN_PATH));
    return '"' + end.replaceAll("[^ -~]", "?") + '"';
  }
}

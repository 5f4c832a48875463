package pass.ctl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * What a login keeps.
 *
 * @param authorities PEM text, or null for the system's
 */
record Profile(String server, String token, String authorities) {
  static Path path(Terminal terminal) {
    String home = terminal.variable("HOME").orElse(System.getProperty("user.home"));
    String settings = terminal.variable("XDG_CONFIG_HOME").orElse(home + "/.config");
    return Path.of(terminal.variable("PASSCTL_LOGIN").orElse(settings + "/passctl/login.json"));
  }

  static Optional<Profile> load(Terminal terminal) {
    Path path = path(terminal);
    if (!Files.exists(path)) {
      return Optional.empty();
    }
    JsonNode stored = Json.parse(terminal.read(path.toString(), 2));
    if (!stored.path("server").isString()) {
      throw Failure.usage(path + " is not a login; passctl logout removes it");
    }
    return Optional.of(
        new Profile(
            stored.get("server").asString(),
            stored.path("token").stringValue(null),
            stored.path("authorities").stringValue(null)));
  }

  /** The file is private from its first moment, and is replaced whole. */
  void store(Path path) {
    try {
      Path folder = Files.createDirectories(path.toAbsolutePath().getParent());
      var mode = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
      Path fresh = Files.createTempFile(folder, "login", null, mode);
      Files.writeString(
          fresh, Json.of("server", server, "token", token, "authorities", authorities) + "\n");
      Files.move(fresh, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw Failure.usage("cannot write %s: %s".formatted(path, e));
    }
  }
}

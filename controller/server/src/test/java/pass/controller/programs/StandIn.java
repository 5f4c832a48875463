package pass.controller.programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import pass.controller.settings.Flags;

/** A shell script as the agent and the engine, since neither is slow or verbose on demand. */
public final class StandIn {
  private StandIn() {}

  /** The script runs in {@code folder}. */
  public static Programs running(String script, Path folder) throws IOException {
    Path program = folder.resolve("stand-in");
    Files.writeString(program, "#!/bin/sh\ncd \"${0%/*}\"\n" + script + "\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    Flags flags = new Flags();
    flags.data = folder;
    flags.agent = program;
    flags.engine = program;
    return new Programs(flags);
  }
}

package pass.controller.store;

import java.io.File;
import java.nio.file.Path;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;
import org.sqlite.SQLiteJDBCLoader;
import pass.controller.settings.Flags;

/** Keeps libraries out of the system's temporary folder, where each kill would leave more files. */
@Component
final class TemporaryFiles implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
  private static final String SQLITE_FOLDER = "org.sqlite.tmpdir";

  private final Path data;

  TemporaryFiles(Flags flags) {
    data = flags.data;
  }

  /** Neither folder gets a file, so processes may share them. */
  @Override
  public void customize(TomcatServletWebServerFactory tomcat) {
    tomcat.setBaseDirectory(folder(data, "tomcat"));
    tomcat.setDocumentRoot(folder(data, "documents"));
  }

  /** SQLite's driver unpacks its library once in each process. Those of ended ones go now. */
  static synchronized void placeSqliteLibrary(Path data) {
    if (System.getProperty(SQLITE_FOLDER) != null) {
      return;
    }
    long self = ProcessHandle.current().pid();
    for (File old : folder(data, "").listFiles(file -> file.getName().matches("[0-9]{1,18}"))) {
      long pid = Long.parseLong(old.getName());
      if (pid == self || ProcessHandle.of(pid).isEmpty()) {
        FileSystemUtils.deleteRecursively(old);
      }
    }
    File own = folder(data, String.valueOf(self));
    own.deleteOnExit();
    System.setProperty(SQLITE_FOLDER, own.getPath());
    try {
      SQLiteJDBCLoader.initialize();
    } catch (Exception e) {
      throw new IllegalStateException(
          ("cannot load SQLite's library from %s. If that is mounted noexec, name another folder"
                  + " with PASS_JAVA_OPTIONS=-D%s=DIR")
              .formatted(own, SQLITE_FOLDER));
    }
  }

  private static File folder(Path data, String name) {
    Path folder = data.resolve("tmp").resolve(name).toAbsolutePath();
    Database.createPrivately(folder);
    return folder.toFile();
  }
}

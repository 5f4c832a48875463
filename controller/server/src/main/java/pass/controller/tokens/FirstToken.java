package pass.controller.tokens;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Role;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.settings.Flags;
import pass.controller.store.Database;
import pass.controller.store.Transactions;

/** Makes the operator's token when a database is first used. */
@Component
final class FirstToken {
  FirstToken(
      Flags flags,
      Transactions transactions,
      DesiredState desired,
      Tokens tokens,
      JdbcClient jdbc) {
    Path file = flags.data.resolve("operator.token");
    transactions.run(
        () -> {
          desired.lock(); // Of replicas that start together, one comes first.
          boolean isFirst =
              jdbc.sql("UPDATE head SET has_token = TRUE WHERE NOT has_token").update() == 1;
          if (isFirst) {
            // Before the commit: a crash must not leave a token that nobody has.
            save(
                tokens
                    .issue(Caller.SYSTEM, Space.OPERATOR, "operator", Role.OPERATOR, null)
                    .token(),
                file);
            transactions.afterCommit(
                () -> System.err.println("the operator's token is in " + file));
          }
        });
  }

  private static void save(String token, Path file) {
    try {
      Files.deleteIfExists(file);
      try (FileChannel out =
          FileChannel.open(
              file,
              Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              Database.OWNER_ONLY)) {
        out.write(UTF_8.encode(token + "\n"));
        out.force(true);
      }
    } catch (IOException e) {
      throw new IllegalStateException("cannot write " + file + ": " + e);
    }
  }
}

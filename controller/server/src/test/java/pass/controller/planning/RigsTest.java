package pass.controller.planning;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RigsTest {
  @Test
  void whatAKillHasLeftGoesHoweverNewButWhatIsInUseStays(@TempDir Path plans) throws IOException {
    Path left = Files.createDirectory(plans.resolve("left"));
    Files.writeString(left.resolve("capture"), "payload");
    Path used = Files.createDirectory(plans.resolve("used"));

    try (var claim = FileChannel.open(used.resolve(".claim"), CREATE, WRITE)) {
      claim.lock();
      Rigs.removeAbandoned(plans);
    }

    assertThat(left).doesNotExist();
    assertThat(used).exists();
  }
}

package pass.ctl;

import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ArrayNode;

@Command(
    name = "rollback",
    description = "Make an earlier config current again, as a new revision.")
final class Rollback extends Action implements Runnable {
  @Parameters(
      arity = "0..1",
      paramLabel = "REVISION",
      description = "Left out, the one before the last.")
  private Long revision;

  @Mixin private Writing writing;

  @Override
  public void run() {
    String space = session().space();
    Api.Reply seen = api().get(space + "/config");
    long wanted = revision != null ? revision : previous(space);
    Request request = new Request("POST", space + "/rollback").json(Json.of("revision", wanted));
    write(
        "went back to the config of revision " + wanted, request.over(Optional.of(seen)), writing);
  }

  private long previous(String space) {
    ArrayNode newest = api().list(space + "/revisions", 2);
    if (newest.size() < 2) {
      throw new Failure(Exit.NOT_FOUND, "there is no earlier revision");
    }
    return newest.get(1).path("revision").asLong();
  }
}

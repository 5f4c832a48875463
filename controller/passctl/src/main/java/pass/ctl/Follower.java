package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Reads server-sent events. After a break it goes on from the last whole one. */
final class Follower {
  /** The controller writes something every few seconds. */
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);

  private final Api api;
  private final Terminal terminal;
  private final String target;
  private String position;
  private long left;
  private boolean hasConnected;
  private boolean isBroken;

  Follower(Api api, Terminal terminal, String target, String position) {
    this.api = api;
    this.terminal = terminal;
    this.target = target;
    this.position = position;
  }

  void follow(long most, Consumer<JsonNode> each) {
    left = most;
    while (isWanted()) {
      try {
        read(each);
      } catch (IOException e) {
        recover(api.unreachable(e));
      } catch (Failure failure) {
        recover(failure);
      }
    }
  }

  private boolean isWanted() {
    return left > 0 && !terminal.out().checkError();
  }

  private void recover(Failure failure) {
    if (!hasConnected || failure.exit != Exit.UNAVAILABLE) {
      throw failure;
    }
    if (!isBroken) {
      terminal.note("warning: " + failure.getMessage() + "; trying again");
    }
    isBroken = true;
    Api.pause(BETWEEN_TRIES);
  }

  private void read(Consumer<JsonNode> each) throws IOException {
    Request request = new Request("GET", target).header("Last-Event-ID", position);
    HttpURLConnection connection = api.open(request, SILENCE);
    hasConnected = true;
    isBroken = false;
    try {
      var lines = new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8));
      Map<String, String> fields = new HashMap<>();
      while (isWanted()) {
        String line = lines.readLine();
        if (line == null) {
          throw new IOException("the stream ended");
        } else if (line.isEmpty()) {
          dispatch(fields, each);
          fields.clear();
        } else {
          String[] parts = line.split(": ?", 2);
          fields.put(parts[0], parts[parts.length - 1]);
        }
      }
    } finally {
      connection.disconnect();
    }
  }

  private void dispatch(Map<String, String> fields, Consumer<JsonNode> each) {
    position = fields.getOrDefault("id", position);
    if ("gap".equals(fields.get("event"))) {
      terminal.note(
          "warning: some alerts were removed before they were read: " + fields.get("data"));
    } else if (fields.containsKey("data") && !fields.containsKey("event")) {
      each.accept(Json.parse(fields.get("data").getBytes(UTF_8)));
      left--;
    }
  }
}

package pass.controller.protocol;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The body of each message. One that an agent sends checks itself as it is read. */
public final class Bodies {
  /** Of a spool, a function, a counter and the like. */
  public static final int NAME_LENGTH = 128;

  /** Of the functions of a device, and of its gauges. */
  public static final int NAMES = 1000;

  private static final int ELEPHANTS = 100;

  private Bodies() {}

  /** All that `enrol` and `hello` are sure to hold in every version. */
  public record Offer(List<Integer> versions) {}

  public record Enrol(List<Integer> versions, String secret, String csr) {
    public Enrol {
      require(secret != null && csr != null, "enrol", "`secret` and `csr` are needed");
    }
  }

  public record Enrolled(long device, String name, String certificate, String authority) {}

  public record Hello(
      List<Integer> versions,
      @Nullable String agent,
      @Nullable String target,
      @Nullable String history,
      long revision,
      List<Note> errors,
      List<String> functions,
      String spool,
      List<String> features) {
    public Hello {
      requireName(spool, "hello.spool");
      requireNames(functions, "hello.functions");
      require(agent == null || isName(agent), "hello.agent", "not a short line of text");
      require(target == null || isName(target), "hello.target", "not a short line of text");
    }
  }

  public record Welcome(
      int version,
      long device,
      String name,
      String history,
      long heartbeat,
      long stored,
      long counted) {}

  public record Renew(String csr) {
    public Renew {
      require(csr != null, "renew", "`csr` is needed");
    }
  }

  public record Renewed(String certificate) {}

  public record Failure(String code, String message) {}

  /** An error or a warning about a tenant's objects, or without a tenant the operator's. */
  public record Note(@Nullable String tenant, String message) {
    public Note {
      require(message != null, "errors", "`message` is needed");
    }
  }

  public record Applied(long revision, List<Note> errors, List<Note> warnings) {}

  /** Of `fetch` and `missing`. */
  public record Digest(String digest) {
    public Digest {
      require(digest != null && digest.matches("[0-9a-f]{64}"), "digest", "not a hex SHA-256");
    }
  }

  public record RuleText(String digest, String file, String data) {}

  public record FunctionState(String state, long restarts) {
    public FunctionState {
      requireName(state, "states.functions.state");
    }
  }

  public record States(Map<String, FunctionState> functions) {
    public States {
      requireNames(List.copyOf(functions.keySet()), "states.functions");
    }
  }

  public record Growth(@Nullable Long tenant, @Nullable String policy, Map<String, Long> add) {
    public Growth {
      requireNames(List.copyOf(add.keySet()), "deltas.add");
      require(add.values().stream().allMatch(n -> n >= 0), "deltas.add", "a counter shrinks");
    }
  }

  public record Elephant(
      @Nullable Long tenant,
      @Nullable String policy,
      int protocol,
      String source,
      int sourcePort,
      String destination,
      int destinationPort,
      long bytes,
      long packets,
      double seconds) {
    public Elephant {
      requireName(source, "deltas.elephants.source");
      requireName(destination, "deltas.elephants.destination");
      require(
          policy == null || policy.length() <= NAME_LENGTH, "deltas.elephants.policy", "too long");
      require(Double.isFinite(seconds), "deltas.elephants.seconds", "out of range");
    }
  }

  public record Deltas(
      long number,
      long time,
      List<Growth> counters,
      Map<String, Double> gauges,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Elephant> elephants) {
    public Deltas(long number, long time, List<Growth> counters, Map<String, Double> gauges) {
      this(number, time, counters, gauges, List.of());
    }

    public Deltas {
      require(elephants.size() <= ELEPHANTS, "deltas.elephants", "more than " + ELEPHANTS);
      require(number > 0, "deltas.number", "numbers start at 1");
      requireNames(List.copyOf(gauges.keySet()), "deltas.gauges");
    }
  }

  public record Alert(long number, @Nullable Long tenant, JsonNode event) {}

  public record Alerts(List<Alert> alerts) {
    public Alerts {
      require(alerts.size() <= Limits.ALERTS_IN_FRAME, "alerts", "too many for one frame");
      long last = 0;
      for (Alert alert : alerts) {
        require(alert.number() > last, "alerts", "numbers must rise from 1");
        last = alert.number();
      }
    }
  }

  /** Of `counted` and `stored`. */
  public record Receipt(long number) {}

  private static boolean isName(@Nullable String text) {
    return text != null
        && !text.isEmpty()
        && text.length() <= NAME_LENGTH
        && text.chars().noneMatch(Character::isISOControl);
  }

  private static void requireName(@Nullable String text, String place) {
    require(isName(text), place, "a name has 1 to " + NAME_LENGTH + " printable characters");
  }

  private static void requireNames(List<String> names, String place) {
    require(names.size() <= NAMES, place, "more than " + NAMES + " names");
    names.forEach(name -> requireName(name, place));
  }

  private static void require(boolean holds, String place, String problem) {
    if (!holds) {
      throw Fault.malformed(place, problem);
    }
  }
}

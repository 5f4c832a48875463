package pass.controller.devices;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pass.controller.protocol.Bodies;

/**
 * A device as the API shows it.
 *
 * @param state "new", "enrolled" or "revoked"
 * @param lastSeen when it last reported progress or left
 * @param token only in the reply that made it
 */
record DeviceView(
    long id,
    String name,
    String state,
    boolean connected,
    long desired,
    long applied,
    List<Bodies.Note> errors,
    List<Bodies.Note> warnings,
    Map<String, FunctionView> functions,
    @Nullable String address,
    @Nullable String agent,
    @Nullable String target,
    Instant created,
    @Nullable Instant lastSeen,
    @Nullable Instant certificateExpires,
    @Nullable Instant tokenExpires,
    @Nullable String token) {

  /** What the operator asks of a function, and what the device last reported of it. */
  record FunctionView(
      boolean running, Map<String, String> config, @Nullable String state, long restarts) {}

  static DeviceView of(
      Device row,
      Optional<Standing> standing,
      Map<String, FunctionSetting> settings,
      long desired,
      @Nullable String token) {
    Progress progress = standing.map(Standing::progress).orElse(row.progress());
    return new DeviceView(
        row.id(),
        row.name(),
        row.revoked() ? "revoked" : row.credential() == null ? "new" : "enrolled",
        standing.map(Standing::connected).orElse(false),
        desired,
        progress.applied(),
        notes(progress.errors()),
        notes(progress.warnings()),
        functions(row, settings),
        row.address(),
        row.agent(),
        row.target(),
        row.created(),
        row.lastSeen(),
        row.certificateExpires(),
        row.tokenExpires(),
        token);
  }

  private static List<Bodies.Note> notes(List<Remark> remarks) {
    return remarks.stream().map(each -> new Bodies.Note(each.tenant(), each.message())).toList();
  }

  private static Map<String, FunctionView> functions(
      Device row, Map<String, FunctionSetting> settings) {
    Map<String, FunctionSetting> all = new TreeMap<>(settings);
    row.functions().forEach(name -> all.putIfAbsent(name, new FunctionSetting(true, Map.of())));
    Map<String, FunctionView> views = new TreeMap<>();
    all.forEach(
        (name, setting) -> {
          Bodies.FunctionState reported = row.states().functions().get(name);
          views.put(
              name,
              new FunctionView(
                  setting.running(),
                  setting.config(),
                  reported == null ? null : reported.state(),
                  reported == null ? 0 : reported.restarts()));
        });
    return views;
  }
}

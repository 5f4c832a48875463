package pass.controller.policies;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.function.BiFunction;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.desired.Rollout;
import pass.controller.desired.Waiting;
import pass.controller.web.Etags;
import pass.controller.web.Merging;
import pass.controller.web.Notice;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;
import tools.jackson.databind.node.ObjectNode;

@RestController
@Tag(name = "Config")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class ConfigRoutes {
  /**
   * Accepted is not applied.
   *
   * @param desired the revision of the space's last change
   * @param live whether there are devices, and each has applied that without an error
   */
  record Status(long desired, boolean live, List<Rollout.DeviceStatus> devices) {}

  private final ConfigStore store;
  private final Changes changes;
  private final DesiredState desired;
  private final Waiting waiting;

  ConfigRoutes(ConfigStore store, Changes changes, DesiredState desired, Waiting waiting) {
    this.store = store;
    this.changes = changes;
    this.desired = desired;
    this.waiting = waiting;
  }

  @GetMapping("/config")
  @Operation(summary = "Show the policies, default, variables and overrides")
  ResponseEntity<Config> getConfig(Space space) {
    return Etags.ok(store.load(space).config());
  }

  @PutMapping("/config")
  @Operation(summary = "Replace each member that is given; null removes one")
  ResponseEntity<Written<Config>> putConfig(
      Caller caller, Space space, WriteOptions options, @RequestBody Config body) {
    ObjectNode given = Merging.request(body.json());
    Changes.Result result = write(caller, space, options, "config.put", given, Merging::overlay);
    List<Notice> kept =
        Merging.leftOut(result.before().config().json(), given, "so it stays; null removes it");
    return result.outcome().with(kept).ok(result.after().config());
  }

  @PatchMapping("/config")
  @Operation(summary = "Merge into the config (RFC 7396)")
  ResponseEntity<Written<Config>> patchConfig(
      Caller caller, Space space, WriteOptions options, @RequestBody Config body) {
    Changes.Result result =
        write(caller, space, options, "config.patch", Merging.request(body.json()), Merging::patch);
    return result.outcome().ok(result.after().config());
  }

  @GetMapping("/status")
  @Operation(summary = "Show the desired revision, and what each device has applied")
  Status getStatus(Space space) {
    long revision = Math.max(desired.revisionOf(space.uid()), store.revision(space).orElse(0L));
    List<Rollout.DeviceStatus> devices = waiting.status(space.uid());
    boolean live =
        !devices.isEmpty()
            && devices.stream()
                .allMatch(each -> each.applied() >= revision && each.errors().isEmpty());
    return new Status(revision, live, devices);
  }

  private Changes.Result write(
      Caller caller,
      Space space,
      WriteOptions options,
      String action,
      ObjectNode given,
      BiFunction<ObjectNode, ObjectNode, ObjectNode> merge) {
    Change change =
        new Change(
            action,
            "config",
            holdings -> {
              options.check(holdings.config());
              return holdings.with(Config.of(space, merge.apply(holdings.config().json(), given)));
            });
    return changes.apply(caller, space, options, change.listing(Config.listed(given).keySet()));
  }
}

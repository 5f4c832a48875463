package pass.controller.rulesets;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.ReadByTenants;
import pass.controller.desired.Waiting;
import pass.controller.web.Download;
import pass.controller.web.Etags;
import pass.controller.web.Names;
import pass.controller.web.Outcome;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Rule sets")
@RequestMapping("/api/v1/rule-sets")
final class SharedSetRoutes {
  record Category(String name, int rules) {}

  private static final String FORCE = "Go ahead although a category that policies name goes away";

  private final RuleSetTable sets;
  private final SharedSets shared;
  private final Feeds feeds;
  private final RuleResults results;
  private final RuleTexts texts;
  private final Waiting waiting;

  SharedSetRoutes(
      RuleSetTable sets,
      SharedSets shared,
      Feeds feeds,
      RuleResults results,
      RuleTexts texts,
      Waiting waiting) {
    this.sets = sets;
    this.shared = shared;
    this.feeds = feeds;
    this.results = results;
    this.texts = texts;
    this.waiting = waiting;
  }

  @GetMapping
  @ReadByTenants
  @Operation(summary = "List the shared rule sets, by name")
  Page<SetView> listRuleSets(Caller caller, Paging paging) {
    List<RuleSet> found = sets.sharedAfter(paging.afterName(), paging.fetch());
    return paging.page(found.stream().map(set -> shared.view(set, caller)).toList(), SetView::name);
  }

  @GetMapping("/{name}")
  @ReadByTenants
  @Operation(summary = "Show a shared rule set")
  ResponseEntity<SetView> getRuleSet(Caller caller, @PathVariable String name) {
    return Etags.ok(shared.view(shared.existing(name), caller));
  }

  @GetMapping("/{name}/rules")
  @ReadByTenants
  @Operation(summary = "List the engine's result for each rule")
  Page<RuleResult> listRules(
      @PathVariable String name, @ParameterObject RuleResults.Filter filter, Paging paging) {
    return results.page(shared.existing(name), filter, paging);
  }

  @GetMapping("/{name}/categories")
  @ReadByTenants
  @Operation(summary = "List the categories, each with the number of its rules that load")
  Page<Category> listCategories(@PathVariable String name, Paging paging) {
    return paging.page(
        shared.existing(name).summary().categories().entrySet().stream()
            .filter(entry -> entry.getKey().compareTo(paging.afterName()) > 0)
            .map(entry -> new Category(entry.getKey(), entry.getValue()))
            .toList(),
        Category::name);
  }

  @GetMapping("/{name}/content")
  @Operation(summary = "Download the rules, byte for byte, as a .tar.gz")
  @Download("application/gzip")
  void getRuleSetContent(@PathVariable String name, HttpServletResponse response)
      throws IOException {
    List<RuleFile> files =
        Optional.ofNullable(shared.existing(name).digest())
            .flatMap(texts::files)
            .orElseThrow(() -> Problem.notFound("content of rule set", name));
    response.setContentType("application/gzip");
    response.setHeader("Content-Disposition", "attachment; filename=" + name + ".tar.gz");
    Archive.write(files, response.getOutputStream());
  }

  @PutMapping("/{name}")
  @Operation(summary = "Make a shared rule set, or set its feed and its mode")
  ResponseEntity<Written<SetView>> putRuleSet(
      Caller caller,
      WriteOptions options,
      @PathVariable String name,
      @RequestBody SetSettings body) {
    return reply(options, shared.configure(caller, options, allowed(name), body));
  }

  @PutMapping("/{name}/content")
  @Operation(summary = "Upload the rules: a .rules file or a tar archive, plain, gzip or xz")
  @io.swagger.v3.oas.annotations.parameters.RequestBody(
      content =
          @io.swagger.v3.oas.annotations.media.Content(
              mediaType = "application/octet-stream",
              schema = @Schema(type = "string", format = "binary")))
  ResponseEntity<Written<SetView>> putRuleSetContent(
      Caller caller,
      WriteOptions options,
      @PathVariable String name,
      @RequestParam(required = false) Mode mode,
      @Parameter(description = FORCE) @RequestParam(required = false) String force,
      HttpServletRequest request)
      throws IOException {
    Content content = Unpacker.SHARED.upload(request);
    return reply(
        options, shared.upload(caller, options, allowed(name), content, mode, isOn(force)));
  }

  @PostMapping("/{name}/refresh")
  @Operation(summary = "Download the feed now")
  ResponseEntity<Written<SetView>> refreshRuleSet(
      Caller caller,
      WriteOptions options,
      @PathVariable String name,
      @Parameter(description = FORCE) @RequestParam(required = false) String force) {
    SharedSets.Result result = feeds.refreshNow(caller, options, name, isOn(force));
    return finish(options, result).ok(result.set());
  }

  @DeleteMapping("/{name}")
  @Operation(summary = "Remove a shared rule set that no policy uses")
  ResponseEntity<Written<Void>> deleteRuleSet(
      Caller caller, WriteOptions options, @PathVariable String name) {
    return finish(options, shared.delete(caller, options, name)).deleted();
  }

  private ResponseEntity<Written<SetView>> reply(WriteOptions options, SharedSets.Result result) {
    Outcome outcome = finish(options, result);
    return result.isNew() ? outcome.created(result.set()) : outcome.ok(result.set());
  }

  private Outcome finish(WriteOptions options, SharedSets.Result result) {
    return waiting.finish(options, result.revision(), 0, result.warnings());
  }

  private static String allowed(String name) {
    if (Names.check(null, name).startsWith(RuleSet.OWN_PREFIX)) {
      throw Problem.invalid(
          null, "names that start with \"tenant.\" are kept for tenants' own rules");
    }
    return name;
  }

  private static boolean isOn(String force) {
    return switch (force == null ? "false" : force) {
      case "", "true" -> true;
      case "false" -> false;
      default -> throw Problem.badRequest("force is true or false");
    };
  }
}

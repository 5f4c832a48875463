package pass.controller.rulesets;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.rulesets.OwnRuleChanges.Counts;
import pass.controller.rulesets.OwnRuleChanges.Version;
import pass.controller.web.Download;
import pass.controller.web.Etags;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Rule sets")
@RequestMapping(Space.TENANT_PATH + "/rules")
final class OwnRuleRoutes {
  /** Each holds its megabytes while it waits for the tenant's turn. */
  private static final int UPLOADS_AT_ONCE = 4;

  private final Map<Long, Semaphore> uploads = new ConcurrentHashMap<>();
  private final OwnRuleChanges changes;
  private final RuleTexts texts;
  private final RuleResults results;

  OwnRuleRoutes(OwnRuleChanges changes, RuleTexts texts, RuleResults results) {
    this.changes = changes;
    this.texts = texts;
    this.results = results;
  }

  @GetMapping
  @Operation(summary = "Show a tenant's own rules, as they were sent")
  @Download(MediaType.TEXT_PLAIN_VALUE)
  ResponseEntity<byte[]> getOwnRules(Space space) {
    String digest = changes.existing(space).digest();
    return ResponseEntity.ok()
        .eTag(Etags.of(new Version(digest)))
        .contentType(MediaType.TEXT_PLAIN)
        .body(texts.files(digest).orElseThrow().get(0).data());
  }

  @GetMapping("/results")
  @Operation(summary = "List the engine's result for each own rule")
  Page<RuleResult> listOwnRules(
      Space space, @ParameterObject RuleResults.Filter filter, Paging paging) {
    return results.page(changes.existing(space), filter, paging);
  }

  @PutMapping
  @Operation(summary = "Replace a tenant's own rules")
  @RequestBody(
      content =
          @io.swagger.v3.oas.annotations.media.Content(
              mediaType = "text/plain",
              schema = @Schema(type = "string")))
  ResponseEntity<Written<Counts>> putOwnRules(
      Caller caller,
      Space space,
      WriteOptions options,
      @RequestParam(defaultValue = "strict") Mode mode,
      HttpServletRequest request)
      throws IOException {
    Semaphore places = uploads.computeIfAbsent(space.uid(), uid -> new Semaphore(UPLOADS_AT_ONCE));
    if (!places.tryAcquire()) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS,
          "a tenant may have " + UPLOADS_AT_ONCE + " uploads at once");
    }
    try {
      Content content = Unpacker.OWN.upload(request);
      if (content.files().size() > 1) {
        throw Problem.invalid(null, "a tenant's own rules are one file: join these");
      }
      var result = changes.put(caller, space, options, content, mode);
      return ResponseEntity.ok()
          .eTag(options.dryRun() ? null : Etags.of(new Version(content.digest())))
          .body(new Written<>(result.counts(), result.outcome()));
    } finally {
      places.release();
    }
  }

  @DeleteMapping
  @Operation(summary = "Remove a tenant's own rules")
  ResponseEntity<Written<Void>> deleteOwnRules(Caller caller, Space space, WriteOptions options) {
    return changes.delete(caller, space, options).deleted();
  }
}

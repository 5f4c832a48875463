package pass.controller.whatif;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.policies.Changes;
import pass.controller.policies.Config;
import pass.controller.policies.Drafts;
import pass.controller.settings.Flags;
import pass.controller.web.Json;
import pass.controller.web.Places;
import pass.controller.web.Problem;

@RestController
@Tag(name = "What if")
final class WhatIfRoutes {
  /** Only for OpenAPI: it is {@link Upload} that reads it. */
  record WhatIfForm(
      @Schema(
              format = "binary",
              requiredMode = Schema.RequiredMode.REQUIRED,
              description = "pcap or pcapng, plain or in gzip, xz or zstd.")
          String capture,
      @Schema(description = "What a PUT of the config takes, as YAML or JSON.") String draft,
      @Schema(description = "Rules in place of the tenant's own.") String rules) {}

  private static final int MOST_LISTED = 1000;
  private static final int MOST_WAITING = 15;

  private final Drafts drafts;
  private final Replayer replayer;
  final Places places;
  private final Turns turns;
  private final Path folder;
  private final int mostCaptureMib;

  WhatIfRoutes(Drafts drafts, Replayer replayer, Flags flags) {
    if (flags.whatIfRuns < 1
        || flags.whatIfSeconds < 1
        || flags.whatIfMemory < 1
        || flags.whatIfUpload < 1) {
      throw new IllegalArgumentException("each of the --what-if flags takes a number from 1");
    }
    this.drafts = drafts;
    this.replayer = replayer;
    // The one more is the operator's own, which a what-if never takes.
    places = new Places("what-ifs", 1, flags.whatIfRuns + MOST_WAITING + 1);
    turns = Turns.outlasting(flags.whatIfRuns, replayer.longestRun());
    folder = flags.data.resolve("tmp");
    mostCaptureMib = flags.whatIfUpload;
  }

  @PostMapping(Space.TENANT_PATH + "/what-if")
  @Operation(summary = "List the flows of a capture that a draft would treat otherwise")
  @RequestBody(
      required = true,
      content =
          @Content(
              mediaType = "multipart/form-data",
              schema = @Schema(implementation = WhatIfForm.class)))
  Comparison whatIf(
      Caller caller,
      Space space,
      @Parameter(description = "How many flows to list, up to 1,000.")
          @RequestParam(defaultValue = "200")
          int limit,
      @Parameter(description = "Pick up connections whose handshake the capture lacks.")
          @RequestParam(defaultValue = "false")
          boolean midstream,
      @Parameter(description = "For a capture taken before checksum offload.")
          @RequestParam(defaultValue = "false")
          boolean ignoreChecksums,
      HttpServletRequest request)
      throws IOException {
    if (limit < 0 || limit > MOST_LISTED) {
      throw Problem.badRequest("limit is a number from 0 to " + MOST_LISTED);
    }
    var options = new Replayer.Options(limit, midstream, ignoreChecksums);
    try (var unused = places.take(space.uid());
        var upload = new Upload(folder, mostCaptureMib)) {
      upload.read(request);
      Config draft = Objects.requireNonNullElse(upload.draft, new Config(Json.object()));
      Changes.Result checked = drafts.check(caller, space, draft, upload.rules != null);
      return turns
          .take(() -> replayer.compare(checked.before(), checked.after(), upload, options))
          .with(checked.outcome().warnings());
    }
  }
}

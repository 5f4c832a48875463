package pass.controller.blocks;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Etags;
import pass.controller.web.Page;
import pass.controller.web.Paging;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import pass.controller.web.Written;

@RestController
@Tag(name = "Blocks")
@RequestMapping({Space.TENANT_PATH + "/blocks", Space.OPERATOR_PATH + "/blocks"})
final class BlockRoutes {
  record NewBlock(String address, Long seconds, @Nullable String reason) {}

  private static final Duration LONGEST = Duration.ofDays(366);
  private static final int MOST_REASON = 1000;

  private final BlockStore store;
  private final Blocks blocks;

  BlockRoutes(BlockStore store, Blocks blocks) {
    this.store = store;
    this.blocks = blocks;
  }

  @GetMapping
  @Operation(summary = "List the blocks")
  Page<Block> listBlocks(Space space, Paging paging) {
    return paging.page(store.after(space, paging.afterName(), paging.fetch()), Block::id);
  }

  @GetMapping("/{id}")
  @Operation(summary = "Show a block")
  ResponseEntity<Block> getBlock(Space space, @PathVariable String id) {
    return Etags.ok(store.find(space, id).orElseThrow(() -> Problem.notFound("block", id)));
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(summary = "Deny an address in both directions for a time")
  ResponseEntity<Written<Block>> createBlock(
      Caller caller, Space space, WriteOptions options, @RequestBody NewBlock body) {
    if (body.address == null) {
      throw Problem.invalid("/address", "a block needs an address or a prefix");
    }
    if (body.seconds == null || body.seconds < 1 || body.seconds > LONGEST.toSeconds()) {
      throw Problem.invalid("/seconds", "expected a number from 1 to " + LONGEST.toSeconds());
    }
    if (body.reason != null && body.reason.length() > MOST_REASON) {
      throw Problem.invalid("/reason", "this is over %d characters".formatted(MOST_REASON));
    }
    Blocks.Placed placed =
        blocks.place(
            caller, space, options, body.address, Duration.ofSeconds(body.seconds), body.reason);
    return placed.outcome().created(placed.block());
  }

  @DeleteMapping("/{id}")
  @Operation(summary = "Lift a block")
  ResponseEntity<Written<Void>> deleteBlock(
      Caller caller, Space space, WriteOptions options, @PathVariable String id) {
    return blocks.lift(caller, space, options, id).deleted();
  }
}

package pass.controller.rulesets;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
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
import pass.controller.access.Space;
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
@Tag(name = "Datasets")
@RequestMapping({Space.TENANT_PATH + "/datasets", Space.OPERATOR_PATH + "/datasets"})
final class DatasetRoutes {
  private interface Change {
    Datasets.Result make() throws IOException;
  }

  /** A change holds a whole dataset in memory, so those of one space take turns. */
  private record Queue(Semaphore places, Semaphore turn) {}

  private static final int CHANGES_AT_ONCE = 8;

  private final Map<Long, Queue> queues = new ConcurrentHashMap<>();
  private final DatasetTable table;
  private final Datasets datasets;
  private final Waiting waiting;

  DatasetRoutes(DatasetTable table, Datasets datasets, Waiting waiting) {
    this.table = table;
    this.datasets = datasets;
    this.waiting = waiting;
  }

  @GetMapping
  @Operation(summary = "List the datasets")
  Page<Dataset> listDatasets(Space space, Paging paging) {
    return paging.page(table.after(space, paging.afterName(), paging.fetch()), Dataset::name);
  }

  @GetMapping("/{name}")
  @Operation(summary = "Show a dataset's type and size")
  ResponseEntity<Dataset> getDataset(Space space, @PathVariable String name) {
    return Etags.ok(datasets.existing(space, name));
  }

  @GetMapping("/{name}/content")
  @Operation(summary = "Download a dataset's lines")
  @Download(MediaType.TEXT_PLAIN_VALUE)
  ResponseEntity<byte[]> getDatasetContent(Space space, @PathVariable String name) {
    byte[] text = datasets.textOf(datasets.existing(space, name));
    return ResponseEntity.ok().contentType(MediaType.TEXT_PLAIN).body(text);
  }

  @PutMapping("/{name}")
  @Operation(summary = "Make or replace a dataset: a value to a line, plain, gzip or xz")
  @io.swagger.v3.oas.annotations.parameters.RequestBody(
      content =
          @io.swagger.v3.oas.annotations.media.Content(
              mediaType = "application/octet-stream",
              schema = @Schema(type = "string", format = "binary")))
  ResponseEntity<Written<Dataset>> putDataset(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable String name,
      @RequestParam(required = false) Dataset.Type type,
      HttpServletRequest request)
      throws IOException {
    Names.check(null, name);
    Unpacker unpacker = Unpacker.ofValues(datasets.mostBytes(space));
    return inTurn(
        space,
        options,
        () -> datasets.put(caller, space, options, name, type, unpacker.uploadText(request)));
  }

  @PostMapping("/{name}/changes")
  @Operation(summary = "Add values to a dataset, and take values out")
  ResponseEntity<Written<Dataset>> changeDataset(
      Caller caller,
      Space space,
      WriteOptions options,
      @PathVariable String name,
      @RequestBody DatasetEdit body)
      throws IOException {
    return inTurn(space, options, () -> datasets.edit(caller, space, options, name, body));
  }

  @DeleteMapping("/{name}")
  @Operation(summary = "Remove a dataset")
  ResponseEntity<Written<Void>> deleteDataset(
      Caller caller, Space space, WriteOptions options, @PathVariable String name) {
    long revision = datasets.delete(caller, space, options, name);
    return waiting.finish(options, revision, space.uid(), List.of()).deleted();
  }

  private ResponseEntity<Written<Dataset>> inTurn(Space space, WriteOptions options, Change change)
      throws IOException {
    Queue queue =
        queues.computeIfAbsent(
            space.uid(), uid -> new Queue(new Semaphore(CHANGES_AT_ONCE), new Semaphore(1, true)));
    if (!queue.places.tryAcquire()) {
      throw new Problem(
          HttpStatus.TOO_MANY_REQUESTS,
          "at most " + CHANGES_AT_ONCE + " changes of datasets may wait at once");
    }
    Datasets.Result result;
    queue.turn.acquireUninterruptibly();
    try {
      result = change.make();
    } finally {
      queue.turn.release();
      queue.places.release();
    }
    Outcome outcome = waiting.finish(options, result.revision(), space.uid(), List.of());
    return result.isNew() ? outcome.created(result.set()) : outcome.ok(result.set());
  }
}

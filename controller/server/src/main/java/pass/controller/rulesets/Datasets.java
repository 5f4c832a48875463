package pass.controller.rulesets;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.tenants.Tenants;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/** The changes to datasets. The engine checks the values before the lock is taken. */
@Component
final class Datasets {
  record Result(Dataset set, boolean isNew, long revision) {}

  private static final int MOST_IN_A_SPACE = 100;
  private static final long OPERATOR_BYTES = 1L << 30;

  private final DatasetTable table;
  private final RuleSetTable sets;
  private final RuleTexts texts;
  private final RuleChecker checker;
  private final Tenants tenants;
  private final DesiredState desired;
  private final Audit audit;

  Datasets(
      DatasetTable table,
      RuleSetTable sets,
      RuleTexts texts,
      RuleChecker checker,
      Tenants tenants,
      DesiredState desired,
      Audit audit) {
    this.table = table;
    this.sets = sets;
    this.texts = texts;
    this.checker = checker;
    this.tenants = tenants;
    this.desired = desired;
    this.audit = audit;
  }

  Dataset existing(Space space, String name) {
    return table.find(space, name).orElseThrow(() -> Problem.notFound("dataset", name));
  }

  byte[] textOf(Dataset set) {
    return texts.files(set.digest()).orElseThrow(Datasets::overtaken).get(0).data();
  }

  /** The most that an upload can need: what is larger is refused unread. */
  long mostBytes(Space space) {
    return table.all(space).stream().mapToLong(Dataset::bytes).reduce(quota(space), Math::max);
  }

  /** Without a {@code type}, the dataset keeps the one that it has. */
  Result put(
      Caller caller,
      Space space,
      WriteOptions options,
      String name,
      Dataset.@Nullable Type type,
      byte[] text) {
    Dataset.Type chosen =
        Optional.ofNullable(type)
            .or(() -> table.find(space, name).map(Dataset::type))
            .orElseThrow(
                () ->
                    Problem.badRequest(
                        "a new dataset needs ?type=, one of " + List.of(Dataset.Type.values())));
    return write(caller, space, options, name, new RuleFile(chosen.name(), text), now -> {});
  }

  Result edit(Caller caller, Space space, WriteOptions options, String name, DatasetEdit edit) {
    Dataset before = existing(space, name);
    var file = new RuleFile(before.type().name(), edit.applyTo(before.type(), textOf(before)));
    return write(
        caller,
        space,
        options,
        name,
        file,
        now -> {
          if (!now.equals(Optional.of(before))) {
            throw overtaken();
          }
        });
  }

  long delete(Caller caller, Space space, WriteOptions options, String name) {
    return sets.locked(
        () -> {
          Dataset set = existing(space, name);
          options.check(set);
          if (!options.dryRun()) {
            table.delete(space, set);
            audit.record(caller, space, "dataset.delete", name);
          }
          return desired.revision();
        });
  }

  private Result write(
      Caller caller,
      Space space,
      WriteOptions options,
      String name,
      RuleFile file,
      Consumer<Optional<Dataset>> precondition) {
    var type = Dataset.Type.valueOf(file.name());
    requireRoom(space, name, file.data().length);
    long values = checker.countValues(type, file.data());
    Content content = Content.of(List.of(file));
    byte[] packed = content.pack();
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    var set = new Dataset(name, type, values, content.size(), content.digest(), now);
    return sets.locked(
        () -> {
          Optional<Dataset> before = table.find(space, name);
          options.check(before.orElse(null));
          precondition.accept(before);
          if (before.isPresent() && before.get().digest().equals(set.digest())) {
            return new Result(before.get(), false, desired.revision());
          }
          requireRoom(space, name, set.bytes());
          if (!options.dryRun()) {
            table.put(space, set, packed);
            audit.record(caller, space, "dataset.put", name);
          }
          return new Result(set, before.isEmpty(), desired.revision());
        });
  }

  /** A space that is over a quota which has been cut may still shrink. */
  private void requireRoom(Space space, String name, long bytes) {
    List<Dataset> all = table.all(space);
    List<Dataset> others = all.stream().filter(set -> !set.name().equals(name)).toList();
    if (others.size() >= MOST_IN_A_SPACE) {
      throw Problem.invalid(null, "there can be at most " + MOST_IN_A_SPACE + " datasets");
    }
    long total = bytes + others.stream().mapToLong(Dataset::bytes).sum();
    long quota = quota(space);
    if (total > Math.max(quota, all.stream().mapToLong(Dataset::bytes).sum())) {
      throw Problem.invalid(
          null, "that makes %d bytes of datasets, and the quota is %d".formatted(total, quota));
    }
  }

  private long quota(Space space) {
    if (space.isOperator()) {
      return OPERATOR_BYTES;
    }
    var tenant =
        tenants.withUid(space.uid()).orElseThrow(() -> Problem.notFound("tenant", space.name()));
    return tenant.terms().quota().datasetBytes();
  }

  private static Problem overtaken() {
    return Problem.conflict("the dataset has just been changed by another request: try again");
  }
}

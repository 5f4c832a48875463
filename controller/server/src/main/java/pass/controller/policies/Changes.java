package pass.controller.policies;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.desired.Waiting;
import pass.controller.store.Transactions;
import pass.controller.tenants.TenantDeleted;
import pass.controller.web.Notice;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;

/**
 * The way of every change: edit, validate, commit, wait. A dry run takes the same way, and stops
 * before the commit.
 *
 * <p>A tenant's change is validated outside the lock on the desired state, so that it holds up no
 * other tenant, and is committed only if nothing that it was validated with has changed since. What
 * must be validated against all tenants is validated under the lock, but for the own rules of
 * tenants that have not changed since a try outside it.
 */
@Component
public final class Changes {
  /** A change that has been made or, on a dry run, would be. */
  public record Result(Holdings before, Holdings after, Outcome outcome) {}

  private record Draft(Holdings operator, Holdings before, Holdings after, Compiled compiled) {}

  private static final int TRIES_OUTSIDE_THE_LOCK = 3;

  // Writers to one space take turns, so that only other replicas make them try again.
  private final Map<Long, Lock> turns = new ConcurrentHashMap<>();
  private final Transactions transactions;
  private final DesiredState desired;
  private final ConfigStore store;
  private final Validator validator;
  private final Committer committer;
  private final Waiting waiting;

  Changes(
      Transactions transactions,
      DesiredState desired,
      ConfigStore store,
      Validator validator,
      Committer committer,
      Waiting waiting) {
    this.transactions = transactions;
    this.desired = desired;
    this.store = store;
    this.validator = validator;
    this.committer = committer;
    this.waiting = waiting;
  }

  public Result apply(Caller caller, Space space, WriteOptions options, Change change) {
    Lock turn = turns.computeIfAbsent(space.uid(), unused -> new ReentrantLock(true));
    return finish(
        options,
        change,
        () -> {
          turn.lock();
          try {
            return attempt(caller, options, change, space.isOperator(), () -> store.load(space));
          } finally {
            turn.unlock();
          }
        });
  }

  /** Makes a tenant. The change gives it its terms. */
  public Result create(Caller caller, String name, WriteOptions options, Change change) {
    Holdings nothing =
        new Holdings(new Space(Committer.NEW_TENANT, name), null, Config.EMPTY, false, 0);
    return finish(options, change, () -> attempt(caller, options, change, true, () -> nothing));
  }

  private Result attempt(
      Caller caller, WriteOptions options, Change change, boolean isWide, Supplier<Holdings> load) {
    if (options.dryRun()) {
      Draft draft = draft(change, load);
      List<Notice> warnings = committer.check(draft.before, draft.after, draft.compiled);
      return new Result(draft.before, draft.after, new Outcome(desired.revision(), warnings, true));
    }
    for (int i = 0; !isWide && !change.changesTerms && i < TRIES_OUTSIDE_THE_LOCK; i++) {
      Draft draft = draft(change, load);
      Optional<Result> result =
          locked(
              () ->
                  store.isCurrent(draft.before) && store.isCurrent(draft.operator)
                      ? Optional.of(commit(caller, change, draft))
                      : Optional.empty());
      if (result.isPresent()) {
        return result.get();
      }
    }
    if (isWide && !change.changesTerms) {
      vetTenants(change, load);
    }
    return locked(() -> commit(caller, change, draft(change, load)));
  }

  /** The engine runs once for each tenant. A further round takes those that changed meanwhile. */
  private void vetTenants(Change change, Supplier<Holdings> load) {
    Holdings before = load.get();
    if (before.config().variables().equals(change.edit.apply(before).config().variables())) {
      return;
    }
    int known = -1;
    for (int i = 0; i < TRIES_OUTSIDE_THE_LOCK && change.vetted.size() > known; i++) {
      known = change.vetted.size();
      draft(change, load);
    }
  }

  private Draft draft(Change change, Supplier<Holdings> load) {
    Holdings before = load.get();
    Holdings operator = before.space().isOperator() ? before : store.load(Space.OPERATOR);
    Holdings after = change.edit.apply(before);
    Compiled compiled = validator.validate(operator.config(), before, after, change);
    change.check.accept(compiled.bindings());
    return new Draft(operator, before, after, compiled);
  }

  private Result commit(Caller caller, Change change, Draft draft) {
    return committer.commit(caller, change, draft.before, draft.after, draft.compiled);
  }

  private <T> T locked(Supplier<T> work) {
    return transactions.write(
        () -> {
          desired.lock();
          return work.get();
        });
  }

  private Result finish(WriteOptions options, Change change, Supplier<Result> work) {
    Result result;
    try {
      result = work.get();
    } catch (Refusal refusal) {
      throw Problem.invalid(change.locate(refusal.errors));
    }
    Outcome outcome =
        waiting.finish(
            options,
            result.outcome.revision(),
            result.after.space().uid(),
            change.locate(result.outcome.warnings()));
    return new Result(result.before, result.after, outcome);
  }

  @EventListener
  void forget(TenantDeleted tenant) {
    turns.remove(tenant.uid());
  }
}

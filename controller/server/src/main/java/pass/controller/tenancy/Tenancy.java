package pass.controller.tenancy;

import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.desired.Waiting;
import pass.controller.policies.Change;
import pass.controller.policies.Changes;
import pass.controller.policies.Holdings;
import pass.controller.store.Transactions;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.tenants.Terms;
import pass.controller.web.Merging;
import pass.controller.web.Names;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import tools.jackson.databind.node.ObjectNode;

/** Tenants come, change and go. */
@Component
final class Tenancy {
  private final Tenants tenants;
  private final Changes changes;
  private final Transactions transactions;
  private final DesiredState desired;
  private final Waiting waiting;
  private final Audit audit;

  Tenancy(
      Tenants tenants,
      Changes changes,
      Transactions transactions,
      DesiredState desired,
      Waiting waiting,
      Audit audit) {
    this.tenants = tenants;
    this.changes = changes;
    this.transactions = transactions;
    this.desired = desired;
    this.waiting = waiting;
    this.audit = audit;
  }

  TenantBody show(Space space) {
    return TenantBody.of(space.name(), stored(space).terms());
  }

  Changes.Result create(Caller caller, WriteOptions options, ObjectNode given) {
    String name = Names.check("/name", given.path("name").asString(""));
    Terms terms = TenantBody.termsOf(name, given);
    UnaryOperator<Holdings> edit =
        nothing -> {
          if (tenants.named(name).isPresent()) {
            throw Problem.conflict("there is already a tenant \"%s\"".formatted(name));
          }
          options.check(null);
          return nothing.with(terms);
        };
    return changes.create(caller, name, options, new Change("tenant.create", name, edit).ofTerms());
  }

  Changes.Result update(Caller caller, Space space, WriteOptions options, ObjectNode given) {
    UnaryOperator<Holdings> edit =
        holdings -> {
          TenantBody stored = TenantBody.of(holdings);
          options.check(stored);
          // A scope is replaced whole, even one that is written as a single object.
          ObjectNode base = given.has("scope") ? stored.json().without("scope") : stored.json();
          return holdings.with(TenantBody.termsOf(space.name(), Merging.patch(base, given)));
        };
    return changes.apply(
        caller, space, options, new Change("tenant.update", space.name(), edit).ofTerms());
  }

  Outcome delete(Caller caller, Space space, WriteOptions options) {
    long revision =
        transactions.write(
            () -> {
              desired.lock();
              options.check(show(space));
              if (options.dryRun()) {
                return desired.revision();
              }
              tenants.delete(stored(space));
              desired.delete(ObjectType.TENANT, space.name(), space.uid());
              audit.record(caller, space, "tenant.delete", space.name());
              return desired.advance();
            });
    return waiting.finish(options, revision, space.uid(), List.of());
  }

  private Tenant stored(Space space) {
    return tenants.withUid(space.uid()).orElseThrow(() -> Problem.notFound("tenant", space.name()));
  }
}

package pass.controller.policies;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.tenants.Tenants;
import pass.controller.web.Notice;
import pass.controller.web.Outcome;

/** The part of a change that runs under the lock on the desired state. It starts no program. */
@Component
final class Committer {
  /** In place of the uid of a tenant that is not stored yet. */
  static final long NEW_TENANT = -1;

  private final DesiredState desired;
  private final ConfigStore store;
  private final Tenants tenants;
  private final RuleSetChecks rules;
  private final Capacity capacity;
  private final Publisher publisher;
  private final Revisions revisions;
  private final Audit audit;

  Committer(
      DesiredState desired,
      ConfigStore store,
      Tenants tenants,
      RuleSetChecks rules,
      Capacity capacity,
      Publisher publisher,
      Revisions revisions,
      Audit audit) {
    this.desired = desired;
    this.store = store;
    this.tenants = tenants;
    this.rules = rules;
    this.capacity = capacity;
    this.publisher = publisher;
    this.revisions = revisions;
    this.audit = audit;
  }

  /** The checks against what others may change at any time. Returns all warnings. */
  List<Notice> check(Holdings before, Holdings after, Compiled compiled) {
    capacity.check(after, compiled.entries());
    List<Notice> warnings = new ArrayList<>(compiled.warnings());
    warnings.addAll(rules.checkNames(before, after, compiled));
    return warnings;
  }

  Changes.Result commit(
      Caller caller, Change change, Holdings before, Holdings edited, Compiled compiled) {
    List<Notice> warnings = check(before, edited, compiled);
    if (edited.equals(before) && change.alsoStore == null) {
      return new Changes.Result(before, before, new Outcome(before.revision(), warnings, false));
    }
    Holdings after = saveTerms(before, edited);
    long revision = desired.advance();
    store.save(after, revision, compiled.entries(), compiled.ruleSets());
    if (change.alsoStore != null) {
      change.alsoStore.run();
    }
    publisher.publish(before, after);
    if (before.revision() == 0
        || change.alsoStore != null
        || !after.config().equals(before.config())) {
      revisions.add(after, revision, caller, change.action);
    }
    audit.record(caller, after.space(), change.action, change.object);
    return new Changes.Result(before, after, new Outcome(revision, warnings, false));
  }

  private Holdings saveTerms(Holdings before, Holdings after) {
    Space space = after.space();
    if (space.uid() == NEW_TENANT) {
      Space stored = Space.of(tenants.insert(space.name(), after.terms()));
      return new Holdings(stored, after.terms(), after.config(), false, 0);
    }
    if (!Objects.equals(before.terms(), after.terms())) {
      tenants.update(space.uid(), after.terms());
    }
    return after;
  }
}

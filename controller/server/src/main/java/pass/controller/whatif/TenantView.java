package pass.controller.whatif;

import java.util.ArrayList;
import java.util.List;
import pass.controller.whatif.Trace.Crossing;
import pass.controller.whatif.Trace.Decision;
import pass.controller.whatif.Trace.TraceStep;

/** Cuts a trace of one tenant and the operator down to what that tenant may see. */
final class TenantView {
  private TenantView() {}

  static Trace of(Trace trace) {
    Crossing crossing = trace.crossings().get(0);
    if (crossing.tenant() == null) {
      String note = "Its inside end is not in your scope, so none of your policies applies.";
      return new Trace(trace.flow(), "outOfScope", List.of(), List.of(note), null);
    }
    List<String> notes = new ArrayList<>(trace.notes());
    if (mayBeAnothers(trace.flow(), crossing.scope())) {
      notes.add("Your scope does not name this segment. It applies only if no other scope does.");
    }
    Decision decision = crossing.decision();
    String verdict = crossing.verdict();
    if (decision.isByOperatorsPolicy()) {
      decision = new Decision(decision.owner(), decision.policy(), null, null, null, null, null);
      verdict = Trace.OPERATOR;
    } else if (!verdict.equals("deny")) {
      notes.add("An address that the operator has blocked is denied all the same.");
    }
    List<TraceStep> steps = new ArrayList<>();
    for (TraceStep step : crossing.steps()) {
      if (!step.owner().equals(Trace.OPERATOR)) {
        steps.add(step);
      } else if (step.outcome().equals("decides")) {
        steps.add(new TraceStep(step.owner(), step.policy(), null, step.outcome(), null));
      }
    }
    return new Trace(
        trace.flow(), verdict, List.of(crossing.with(verdict, steps, decision)), notes, null);
  }

  // Said whether or not it is so: the answer must not depend on the other tenants.
  private static boolean mayBeAnothers(Trace.TracedFlow flow, Trace.TracedScope scope) {
    return scope.vni() == null
        && (flow.vni() != null || (flow.vlan() != null && scope.vlan() == null));
  }
}

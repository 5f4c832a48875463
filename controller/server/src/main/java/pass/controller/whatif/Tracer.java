package pass.controller.whatif;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.blocks.BlockPolicies;
import pass.controller.devices.Devices;
import pass.controller.policies.Configs;
import pass.controller.policies.Holdings;
import pass.controller.policies.Translator;
import pass.controller.tenants.Tenant;
import pass.controller.tenants.Tenants;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import pass.controller.web.Problem;
import pass.controller.whatif.Trace.Crossing;
import pass.controller.whatif.Trace.TraceStep;
import pass.controller.whatif.TraceRoutes.Question;
import tools.jackson.databind.node.ObjectNode;

/** Gives the agent as much of the site as the caller may know, and has it trace a flow. */
@Component
final class Tracer {
  private static final int LONGEST_VALUE = 100;

  private final Documents documents;
  private final Translator translator;
  private final Configs configs;
  private final Tenants tenants;
  private final Devices devices;

  Tracer(
      Documents documents,
      Translator translator,
      Configs configs,
      Tenants tenants,
      Devices devices) {
    this.documents = documents;
    this.translator = translator;
    this.configs = configs;
    this.tenants = tenants;
    this.devices = devices;
  }

  /** {@code subject} stands in for what its space has stored. */
  Trace trace(Caller caller, Holdings subject, Question question, @Nullable List<Notice> warnings) {
    ObjectNode flow = ((ObjectNode) Json.tree(question)).without("device");
    for (var member : flow.properties()) {
      if (member.getValue().asString().length() > LONGEST_VALUE) {
        throw Problem.badRequest(
            "%s: this is over %d characters".formatted(member.getKey(), LONGEST_VALUE));
      }
    }
    if (question.device() != null && !caller.seesEverything()) {
      throw Problem.forbidden("a tenant's token cannot name a device");
    }
    Trace trace =
        caller.seesEverything()
            ? ofSite(subject, flow, question.device())
            : ofTenant(subject, flow);
    List<Crossing> crossings = trace.crossings().stream().map(Tracer::withoutMissedBlocks).toList();
    return new Trace(trace.flow(), trace.verdict(), crossings, trace.notes(), warnings);
  }

  private Trace ofTenant(Holdings tenant, ObjectNode flow) {
    ObjectNode operator = documents.operatorAsTenantsKnowIt();
    return TenantView.of(ask(Documents.with(operator, List.of(documents.whole(tenant))), flow));
  }

  // The scopes alone tell whose flow it is. All tenants' policies would not fit in one document.
  private Trace ofSite(Holdings subject, ObjectNode flow, @Nullable String device) {
    List<Tenant> placed = placedOn(device);
    List<ObjectNode> parts = new ArrayList<>();
    placed.forEach(
        each ->
            parts.add(Json.object().put("name", each.name()).set("scope", each.terms().scope())));
    List<Crossing> crossings = ask(Documents.with(Json.object(), parts), flow).crossings();
    for (int i = 0; i < placed.size(); i++) {
      Tenant tenant = placed.get(i);
      if (crossings.stream().map(Crossing::tenant).anyMatch(tenant.name()::equals)) {
        parts.set(i, whole(Space.of(tenant), subject));
      }
    }
    return ask(Documents.with(whole(Space.OPERATOR, subject), parts), flow);
  }

  private List<Tenant> placedOn(@Nullable String device) {
    if (device == null) {
      return tenants.all();
    } else if (devices.idOf(device).isEmpty()) {
      throw Problem.notFound("device", device);
    }
    return tenants.all().stream()
        .filter(each -> each.terms().devices() == null || each.terms().devices().contains(device))
        .toList();
  }

  private ObjectNode whole(Space space, Holdings subject) {
    return documents.whole(space.uid() == subject.space().uid() ? subject : configs.of(space));
  }

  private Trace ask(ObjectNode document, ObjectNode flow) {
    return Json.MAPPER.readValue(translator.trace(document, flow), Trace.class);
  }

  // There may be thousands, and an address that is not the flow's explains nothing.
  private static Crossing withoutMissedBlocks(Crossing crossing) {
    List<TraceStep> steps =
        crossing.steps().stream()
            .filter(step -> step.mismatches() == null || !BlockPolicies.isBlock(step.policy()))
            .toList();
    return crossing.with(crossing.verdict(), steps, crossing.decision());
  }
}

package pass.controller.whatif;

import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Notice;
import tools.jackson.databind.JsonNode;

/** What {@code pass-agent trace} prints, and the warnings about a draft. */
record Trace(
    TracedFlow flow,
    @Schema(allowableValues = {"allow", "inspect", "deny", "operator", "outOfScope"})
        String verdict,
    List<Crossing> crossings,
    List<String> notes,
    @Nullable List<Notice> warnings) {
  static final String OPERATOR = "operator";

  record TracedFlow(
      String protocol,
      String source,
      @Nullable Integer sourcePort,
      String destination,
      @Nullable Integer destinationPort,
      @Nullable Integer vlan,
      @Nullable Integer vni) {}

  /** One passage through a device. A flow between two tenants has two. */
  record Crossing(
      @Nullable String tenant,
      @Nullable TracedScope scope,
      @Schema(allowableValues = {"inbound", "outbound"}) String direction,
      String verdict,
      @Nullable Boolean spoofed,
      List<TraceStep> steps,
      @Nullable Decision decision) {
    Crossing with(String verdict, List<TraceStep> steps, @Nullable Decision decision) {
      return new Crossing(tenant, scope, direction, verdict, spoofed, steps, decision);
    }
  }

  record TracedScope(String prefix, @Nullable Integer vlan, @Nullable Integer vni) {}

  record TraceStep(
      @Schema(allowableValues = {"operator", "tenant"}) String owner,
      String policy,
      @Nullable Integer priority,
      @Schema(allowableValues = {"missed", "decides", "overruled", "disabled", "expired"})
          String outcome,
      @Nullable List<Mismatch> mismatches) {}

  record Mismatch(String key, String value, String expected) {}

  record Decision(
      String owner,
      String policy,
      @Nullable JsonNode chain,
      @Nullable JsonNode applications,
      @Nullable String onFailure,
      @Nullable Boolean audit,
      @Nullable Long expires) {
    boolean isByOperatorsPolicy() {
      return owner.equals(OPERATOR) && !policy.equals("default");
    }
  }
}

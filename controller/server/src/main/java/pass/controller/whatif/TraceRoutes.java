package pass.controller.whatif;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.policies.Changes;
import pass.controller.policies.Config;
import pass.controller.policies.Configs;
import pass.controller.policies.Drafts;
import pass.controller.web.EveryParameterKnown;
import pass.controller.web.Places;

@RestController
@Tag(name = "What if")
@RequestMapping({Space.TENANT_PATH + "/trace", Space.OPERATOR_PATH + "/trace"})
final class TraceRoutes {
  /** All is text, since it is the agent that reads it. */
  record Question(
      @Parameter(required = true, description = "A name such as tcp, or a number.") String protocol,
      @Parameter(required = true, description = "The address that opens the flow.") String source,
      @Parameter(description = "49152 if it is left out.") @Nullable String sourcePort,
      @Parameter(required = true) String destination,
      @Parameter(description = "Needed for tcp, udp and sctp.") @Nullable String destinationPort,
      @Nullable String vlan,
      @Nullable String vni,
      @Parameter(description = "inbound or outbound. Left out, the scopes tell.")
          @Nullable String direction,
      @Parameter(description = "For the operator: only the tenants on this device.")
          @Nullable String device) {}

  // Each is a process, and all tenants wait for the same few.
  final Places places = new Places("traces", 2, 64);

  private final Configs configs;
  private final Drafts drafts;
  private final Tracer tracer;

  TraceRoutes(Configs configs, Drafts drafts, Tracer tracer) {
    this.configs = configs;
    this.drafts = drafts;
    this.tracer = tracer;
  }

  @GetMapping
  @EveryParameterKnown
  @Operation(summary = "Tell which policy a flow would meet, and why")
  Trace trace(Caller caller, Space space, @ParameterObject Question question) {
    try (var unused = places.take(caller.tenant())) {
      return tracer.trace(caller, configs.of(space), question, null);
    }
  }

  @PostMapping
  @Operation(summary = "The same, as if this config had been PUT. Nothing is stored")
  Trace traceDraft(
      Caller caller, Space space, @ParameterObject Question question, @RequestBody Config draft) {
    try (var unused = places.take(caller.tenant())) {
      Changes.Result checked = drafts.check(caller, space, draft, false);
      return tracer.trace(caller, checked.after(), question, checked.outcome().warnings());
    }
  }
}

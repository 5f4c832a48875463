package pass.controller.whatif;

import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Notice;

/** The result of {@code pass-engine --what-if}, and the warnings about the draft. */
record Comparison(
    PacketCounts packets,
    FlowCounts flows,
    ChangeCounts summary,
    boolean truncated,
    List<ChangedFlow> changes,
    List<String> notes,
    @Nullable List<Notice> warnings) {
  record PacketCounts(long total, long withoutFlow) {}

  record FlowCounts(long total, long outOfScope, long operator, long unchanged, long changed) {}

  record ChangeCounts(
      long newlyDropped, long newlyAllowed, long alertsGained, long alertsLost, long otherPolicy) {}

  record ChangedFlow(
      String protocol,
      String source,
      @Nullable Integer sourcePort,
      String destination,
      @Nullable Integer destinationPort,
      @Nullable Integer vlan,
      @Nullable Integer vni,
      long firstPacket,
      long packets,
      long bytes,
      @Nullable Boolean midstream,
      FlowFate before,
      FlowFate after,
      List<FiredRule> alertsGained,
      List<FiredRule> alertsLost) {}

  record FlowFate(
      @Schema(allowableValues = {"allow", "drop", "wouldDrop"}) String verdict,
      @Schema(allowableValues = {"operator", "tenant"}) @Nullable String owner,
      @Nullable String policy,
      @Nullable Long droppedPackets,
      @Nullable Long firstDropped,
      @Nullable String reason,
      @Nullable FiredRule rule,
      @Nullable String application) {}

  record FiredRule(long gid, long sid, String msg, @Nullable Long count) {}

  Comparison with(List<Notice> warnings) {
    return new Comparison(packets, flows, summary, truncated, changes, notes, warnings);
  }
}

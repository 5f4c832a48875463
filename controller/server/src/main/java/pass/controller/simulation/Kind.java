package pass.controller.simulation;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** What a device has many of. */
public enum Kind {
  /** Of one host on the soft target, which run every stage. */
  @JsonProperty("cores")
  CORES(List.of(Stage.values())),
  /** Behind hardware that does all that touches state, and is never the limit. */
  @JsonProperty("cards")
  CARDS(List.of(Stage.SCAN, Stage.CONFIRM));

  @SuppressWarnings("ImmutableEnumChecker") // List.of cannot be changed.
  final List<Stage> stages;

  Kind(List<Stage> stages) {
    this.stages = stages;
  }
}

package pass.controller.simulation;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Who gets a job. All but the last pin a flow to the core that got its first. */
public enum Strategy {
  @JsonProperty("hash")
  HASH,
  @JsonProperty("roundRobin")
  ROUND_ROBIN,
  @JsonProperty("leastLoaded")
  LEAST_LOADED,
  @JsonProperty("spread")
  SPREAD
}

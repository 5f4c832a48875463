package pass.controller.tenants;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What the operator grants a tenant.
 *
 * @param devices the names of those that it is placed on, or null for all
 */
public record Terms(
    JsonNode scope,
    Quota quota,
    int weight,
    @Nullable List<String> devices,
    @Nullable String description) {
  /** The most table entries, policies, own rules, and bytes in all datasets. */
  public record Quota(int entries, int policies, int rules, Integer datasetBytes) {
    public static final int USUAL_DATASET_BYTES = 32 << 20;

    /** Terms that were stored before there were datasets lack that number. */
    public Quota {
      datasetBytes = datasetBytes == null ? USUAL_DATASET_BYTES : datasetBytes;
    }
  }
}

package pass.controller.simulation;

/**
 * What one run came to.
 *
 * @param seconds until the last job had left
 * @param busySeconds of all cores together
 * @param packets those that left, like {@code bytes}
 * @param meanLatency seconds from a job's entry until it left, like {@code p99Latency}
 * @param reorderBytes the most that were inspected, and waited for an earlier job of their flow
 * @param heldBytes the most that were in the device
 */
record Outcome(
    double seconds,
    double busySeconds,
    double packets,
    double bytes,
    double lostBytes,
    double meanLatency,
    double p99Latency,
    double reorderBytes,
    double heldBytes) {}

#include "device/carrier.h"

static bool has_lasted(const Carriers *carriers, int port, bool has, uint64_t ms, uint64_t now) {
    return carriers->has[port] == has && now - carriers->since[port] >= ms;
}

int carriers_decide(Carriers *carriers, const bool has_carrier[2], uint64_t now) {
    // Of two that were both without, as at a boot, one is bound to be the slower.
    if (!carriers->has[0] && !carriers->has[1])
        carriers->patient_until = now + NEGOTIATION_MS;
    for (int port = 0; port < 2; port++)
        if (carriers->has[port] != has_carrier[port]) {
            carriers->has[port] = has_carrier[port];
            carriers->since[port] = now;
        }
    if (carriers->held != NONE_HELD) {
        if (has_lasted(carriers, !carriers->held, true, RECOVERY_MS, now)) {
            carriers->held = NONE_HELD;
            carriers->patient_until = now + NEGOTIATION_MS;
        }
    } else if (has_carrier[0] && has_carrier[1]) {
        carriers->patient_until = 0;
    } else if (now >= carriers->patient_until) {
        for (int port = 0; port < 2; port++)
            if (has_carrier[!port] && has_lasted(carriers, port, false, LOSS_MS, now))
                carriers->held = !port;
    }
    return carriers->held;
}

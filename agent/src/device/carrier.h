// Link state: which port is to be held down, so that its neighbour sees the other's loss of
// carrier.
//
// A port that is held says nothing of its own cable, so only the other is watched. Once let go, it
// gets time to negotiate before it counts as lost. So two ports never wait for each other.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NONE_HELD = -1 };
enum { LOSS_MS = 200, RECOVERY_MS = 1000, NEGOTIATION_MS = 10000 };

typedef struct {
    int held;          // a port, or NONE_HELD
    bool has[2];       // a carrier, at the last look
    uint64_t since[2]; // when that last changed
    uint64_t patient_until;
} Carriers;

// Returns the port to be held from now on, which it also notes.
int carriers_decide(Carriers *carriers, const bool has_carrier[2], uint64_t now);

// Tries the link between the host and the card, also while an engine uses it.
#pragma once

#include "base/text.h"

typedef enum { TRIP_ANSWERED, TRIP_UNANSWERED, TRIP_UNSENT } Trip;

// It fails unless the link is up.
bool link_mtu(const char *link, unsigned *mtu, Error *error);
// Sends a claim without a lease, which changes nothing, and waits for its answer. Only one
// that is not sent sets the error.
Trip link_round_trip(const char *link, unsigned patience_ms, uint64_t *microseconds, Error *error);

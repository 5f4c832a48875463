// The flow that a trace asks about.
#pragma once

#include "policy/match.h"

typedef enum { CLIENT, SERVER, ENDS } End;

enum { OPENER_UNSAID = -1 };

typedef struct {
    Family family;
    Point addresses[ENDS];
    uint32_t protocol, ports[ENDS], vlan, vni;
    int opener; // an Opener, or OPENER_UNSAID
} Flow;

// To be trusted only if no error was reported.
Flow flow_read(Reader *reader, const Node *node);
// As `flow_read` takes it, with what was left out filled in.
json_t *flow_json(const Flow *flow);
// Where it lies among the boxes of entries. The tenant's axis is left at zero.
void flow_point(const Flow *flow, Opener opener, Point point[AXES]);
const char *direction_name(Opener opener);

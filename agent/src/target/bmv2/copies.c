#include "target/bmv2/copies.h"

#include <pass_contract.h>
#include <stdlib.h>

// A group's low bits stand for these, and the rest of its number for a loop.
static const unsigned PORTS[] = {PASS_BMV2_INSIDE_PORT, PASS_BMV2_OUTSIDE_PORT,
                                 PASS_BMV2_FUNCTION_PORT, PASS_BMV2_TRACE_PORT};
enum { IDS = (PASS_BMV2_LOOPS + 1) << COUNT_OF(PORTS) };

// The ports of each id, as bits.
typedef struct {
    uint64_t wanted[IDS], found[IDS];
    bool exists[IDS];
} Copies;

static unsigned loop_port(unsigned loop) {
    return PASS_BMV2_FIRST_LOOP + (loop - 1) * PASS_BMV2_LOOP_STRIDE;
}

static void take(void *taker, const P4Entity *entity) {
    Copies *copies = taker;
    if (entity->id >= IDS)
        return;
    copies->exists[entity->id] = true;
    copies->found[entity->id] = entity->ports;
}

static bool write_kind(SwitchSession *session, P4Kind kind, Copies *copies, bool removes,
                       Error *error) {
    if (!switch_session_read(session, kind, 0, take, copies, error))
        return false;
    P4Entity *batch = allocate(IDS, sizeof *batch);
    size_t count = 0, refused;
    for (unsigned id = 1; id < IDS; id++)
        if (copies->wanted[id] && removes && copies->exists[id])
            batch[count++] = (P4Entity){P4_DELETE, kind, .id = id};
        else if (copies->wanted[id] && !removes && copies->wanted[id] != copies->found[id])
            batch[count++] = (P4Entity){copies->exists[id] ? P4_MODIFY : P4_INSERT, kind, id,
                                        .ports = copies->wanted[id]};
    bool ok = switch_session_write(session, batch, count, &refused, error);
    if (refused < count) {
        error_set(error, "it refuses %s %u: %s",
                  kind == P4_GROUP ? "multicast group" : "clone session", batch[refused].id,
                  error->text);
        switch_session_lose(session, error->text, error);
    }
    free(batch);
    return ok;
}

static bool write_all(SwitchSession *session, bool removes, Error *error) {
    Copies groups = {0}, clones = {0};
    for (unsigned id = 1; id < IDS; id++) {
        unsigned loop = id >> COUNT_OF(PORTS);
        groups.wanted[id] = loop ? 1ULL << loop_port(loop) : 0;
        for (unsigned i = 0; i < COUNT_OF(PORTS); i++)
            groups.wanted[id] |= (uint64_t)(id >> i & 1) << PORTS[i];
    }
    clones.wanted[PASS_BMV2_FUNCTION_PORT] = 1ULL << PASS_BMV2_FUNCTION_PORT;
    for (unsigned loop = 1; loop <= PASS_BMV2_LOOPS; loop++)
        clones.wanted[loop_port(loop)] = 1ULL << loop_port(loop);
    return write_kind(session, P4_GROUP, &groups, removes, error) &&
           write_kind(session, P4_CLONE_SESSION, &clones, removes, error);
}

bool copies_set_up(SwitchSession *session, Error *error) {
    return write_all(session, false, error);
}

bool copies_remove(SwitchSession *session, Error *error) {
    return write_all(session, true, error);
}

// P4Runtime, as the module of agent/p4runtime gives it to C. It knows nothing of PASS.
//
// Every call blocks until its deadline at most. One thread uses a session at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The module exports its P4Runtime by this name. Raise the number with any change to this file.
#define P4_RUNTIME p4_runtime_1

enum { P4_MOST_VALUES = 12, P4_MOST_BYTES = 56, P4_MOST_PORTS = 64 };

// Big-endian.
typedef struct {
    uint8_t size, bytes[P4_MOST_BYTES];
} P4Number;

typedef enum { P4_EXACT, P4_TERNARY, P4_RANGE } P4Match;

// A match field or a parameter. `second` is the mask, or the end of the range.
typedef struct {
    uint32_t id;
    P4Match match;
    P4Number first, second;
} P4Value;

typedef enum { P4_ROW, P4_DEFAULT_ROW, P4_GROUP, P4_CLONE_SESSION } P4Kind;
typedef enum { P4_INSERT = 1, P4_MODIFY, P4_DELETE } P4Operation;

typedef struct {
    P4Operation operation; // when it is written
    P4Kind kind;
    uint32_t id; // of the table, the group or the session

    int32_t priority;
    uint32_t action;
    size_t field_count, param_count;
    P4Value fields[P4_MOST_VALUES], params[P4_MOST_VALUES];

    uint64_t ports; // a bit for each. All are set if the replicas that were read are no such set
} P4Entity;

typedef struct {
    uint32_t counter, index;
    int64_t packets, bytes;
} P4Count;

typedef struct {
    char text[1024];
    size_t refused; // how many updates of a write were. With none, the call itself has failed
    size_t first_refused;
} P4Failure;

typedef struct {
    const char *address; // as gRPC names one
    uint64_t device;
    uint64_t election[2];                      // high, low
    const char *authority, *certificate, *key; // PEM. Without the first there is no TLS
} P4Peer;

typedef struct {
    const char *info;    // a P4Info in text form
    const char *program; // the target's own form
    size_t program_size;
    uint64_t cookie;
} P4Pipeline;

typedef struct P4Session P4Session;

typedef struct {
    // A P4Info in JSON, from malloc.
    char *(*info_as_json)(const char *info, P4Failure *failure);

    // Returns once the switch has answered the arbitration.
    P4Session *(*open)(const P4Peer *peer, P4Failure *failure);
    void (*close)(P4Session *session);
    // Whether it has been the primary ever since it opened. This does not block.
    bool (*is_primary)(P4Session *session, P4Failure *failure);

    // Zero if the switch has no pipeline.
    bool (*read_cookie)(P4Session *session, uint64_t *cookie, P4Failure *failure);
    bool (*push)(P4Session *session, const P4Pipeline *pipeline, P4Failure *failure);
    bool (*write)(P4Session *session, const P4Entity *entities, size_t count, P4Failure *failure);
    // Gives each of that kind and id to `take`. The id of a group or a session may be zero for all.
    bool (*read)(P4Session *session, P4Kind kind, uint32_t id,
                 void (*take)(void *taker, const P4Entity *entity), void *taker,
                 P4Failure *failure);
    bool (*read_counts)(P4Session *session, P4Count *counts, size_t count, P4Failure *failure);
} P4Runtime;

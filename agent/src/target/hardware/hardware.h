// What a driver gives of its device. The rest of a hardware target is the same for all:
//
//   row       turns a scope or an entry into numbers
//   outcomes  says what each of the device's counters means
//   ledger    gives each count to its owner
//   tandem    keeps the device and the engine in step, and is the Target
#pragma once

#include "base/files.h"
#include "table/rule_table.h"

// As in protocol/bmv2.md. A device leaves those that it lacks at zero.
typedef enum {
    COUNTER_OUTCOMES,
    COUNTER_ACTIVITY,
    COUNTER_UNMATCHED,
    COUNTER_QUEUED,
    COUNTER_SENT,
    COUNTER_TALLY,
} Counter;

typedef struct {
    Counter counter;
    uint32_t index;
    int64_t packets, bytes;
} Count;

typedef LIST(Count) Counts;

// A counter of the whole device that has 32 bits and wraps.
typedef struct {
    const char *name;
    uint32_t index;
    const char *group, *counter; // what it adds to
} Tally;

typedef struct Hardware Hardware;

// The calls block, and come one at a time. One that fails, other than by a refusal, lets go of the
// device: nothing is known of it until the next `connect`.
typedef struct {
    const char *name;     // of the target
    const char *noun;     // for messages, and the ledger's file
    const Tally *tallies; // ended by one without a name, or NULL

    // Takes hold of the device, and reads it back. Its tables and flows stay.
    bool (*connect)(Hardware *self, Error *error);
    // Whether it is still held. This does not block.
    bool (*holds)(Hardware *self, Error *error);
    // Asks whether it is still there, and runs what it was given.
    bool (*check)(Hardware *self, Error *error);
    // `target` is that member of the engine's status.
    bool (*configure)(Hardware *self, const json_t *target, Error *error);

    // Zero while it drops everything.
    json_int_t (*epoch)(const Hardware *self);
    // Whether its running bank has just these tables, whatever their epoch.
    bool (*runs)(const Hardware *self, const Tables *tables);
    // Fills the idle bank. No packet sees it yet.
    bool (*prepare)(Hardware *self, const Tables *tables, Error *error);
    bool (*flip)(Hardware *self, Error *error);
    // Tidies the idle bank, a while after a flip. It may be NULL.
    bool (*sweep)(Hardware *self, Error *error);
    // Makes it drop everything until the next flip.
    bool (*halt)(Hardware *self, Error *error);

    // Names the run of its counters: it is another once they have started from zero.
    Digest (*run)(const Hardware *self);
    bool (*count)(Hardware *self, Counts counts, Error *error);
    void (*free)(Hardware *self);
} HardwareKind;

// A driver puts this first in a struct of its own.
struct Hardware {
    const HardwareKind *kind;
    Capacity capacity;
    uint32_t fids; // how many it counts for. The next number stands for frames without an entry
};

// Gets the rule sets that the reconciler lacks, and compiles those that are too large for it to
// wait for. Each has a worker thread and a connection to the store of its own.
#pragma once

#include "base/job.h"
#include "desired/reconciler.h"
#include "uplink/rule_text.h"
#include "uplink/session.h"

enum { MOST_FETCHES = 32 };

typedef struct {
    RuleText texts[MOST_FETCHES];
    size_t count;
} Delivery;

typedef struct {
    Session *session;
    const char *control_path;
    const Progress *progress; // says what is needed
    News *news;               // gets the results
    void (*on_news)(void *owner);
    void *owner;

    json_t *asked; // digests: true until their text has come, and then false until it is stored
    uint64_t heard_at;
    RuleText open;
    Delivery arrived;
    bool wants_sync;
    struct {
        Job job;
        Store *store;
        Delivery delivery;
        json_t *results;
        bool syncs;
    } keep;
    struct {
        Job job;
        Store *store;
        json_t *digest, *name, *result, *warnings;
    } compile;
} Supplier;

// The first six members must be set. To be closed even after an error, once the loop has ended.
bool supplier_open(Supplier *supplier, const char *store_path, Error *error);
void supplier_close(Supplier *supplier);

// Starts what `progress` asks for.
void supplier_advance(Supplier *supplier, bool has_engine);
// Takes a part of rule text, or `missing`. False if it is malformed.
bool supplier_take(Supplier *supplier, const struct pass_frame *frame, Error *error);
void supplier_note_loss(Supplier *supplier);
// Whether the controller has long owed an answer.
bool supplier_is_neglected(const Supplier *supplier);
// Sends what has been saved on to the disk.
void supplier_sync(Supplier *supplier);

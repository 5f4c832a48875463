// A P4Runtime session as the switch's primary. After a call that fails, other than by a refused
// update, it is closed: nothing is known of the switch until it has been read back.
#pragma once

#include "target/bmv2/options.h"
#include "target/bmv2/pipeline.h"

enum { MOST_BATCH = 500 };

typedef struct {
    const SwitchOptions *options;
    const P4Runtime *p4;
    Pipeline pipeline;
    uint64_t election[2];
    P4Session *open; // or NULL
    Error loss;      // why it is not open
} SwitchSession;

// Loads the module and the files, and connects to nothing. To be freed even after an error.
bool switch_session_load(SwitchSession *session, const SwitchOptions *options, Error *error);
void switch_session_free(SwitchSession *session);

// `cookie` is that of the switch's program, or zero.
bool switch_session_open(SwitchSession *session, uint64_t *cookie, Error *error);
bool switch_session_push(SwitchSession *session, Error *error);
// Whether it is open, and has been the primary throughout. This does not block.
bool switch_session_holds(SwitchSession *session, Error *error);
// Closes it for that reason, and returns false.
bool switch_session_lose(SwitchSession *session, const char *why, Error *error);

// At most MOST_BATCH. `refused` is set to the first that was, or else to `count`.
bool switch_session_write(SwitchSession *session, const P4Entity *entities, size_t count,
                          size_t *refused, Error *error);
bool switch_session_read(SwitchSession *session, P4Kind kind, uint32_t id,
                         void (*take)(void *taker, const P4Entity *entity), void *taker,
                         Error *error);
bool switch_session_count(SwitchSession *session, Counts counts, Error *error);

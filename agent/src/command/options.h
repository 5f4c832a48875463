// The command line.
#pragma once

#include "device/launches.h"
#include "target/choice.h"
#include "update/sources.h"
#include "uplink/options.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_COMPILE,
    COMMAND_TRACE,
    COMMAND_APPLY,
    COMMAND_STATUS,
    COMMAND_STATS,
    COMMAND_SELF_TEST,
    COMMAND_DETACH,
    COMMAND_BACKUP,
    COMMAND_RESTORE,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

typedef struct {
    Arena arena;
    Command command;
    const char *state, *backup;
    bool json, stream;
    Texts flows;
    Sources sources;
    UplinkOptions uplink;
    EngineOptions engine;
    TargetChoice target;
    const char *link;
} Options;

extern const char USAGE[];

// The caller frees the arena, also after an error. It wipes the enrolment token from `words` and
// from the environment, where other processes could read it.
bool options_parse(int count, char **words, Options *options, Error *error);

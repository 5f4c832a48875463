// The command line.
#pragma once

#include "base/text.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_COMPILE,
    COMMAND_APPLY,
    COMMAND_STATUS,
    COMMAND_STATS,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

typedef LIST(const char *) Texts;

typedef struct {
    const char *name;
    Texts words;
} Named;

typedef LIST(Named) NamedList;

typedef struct {
    Arena arena;
    Command command;
    const char *policy, *state, *log_dir, *engine, *user;
    bool json, strict;
    Texts engine_flags;  // those that the agent only hands on
    NamedList rule_sets; // each with its paths
    NamedList functions; // each with its command
} Options;

extern const char USAGE[];

// The caller frees the arena, also after an error.
bool options_parse(int count, char **words, Options *options, Error *error);
// Splits at spaces, as a shell would with quotes and backslashes, and expands nothing.
bool split_command(Arena *arena, const char *command, Texts *words, Error *error);
// The same path from any working folder. Links are kept, so that they may change later.
const char *absolute(Arena *arena, const char *path);

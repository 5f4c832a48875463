// The files of a rule set, as they come from a controller.
#pragma once

#include "base/buffer.h"
#include "update/store.h"

typedef struct {
    const char *name;
    Buffer bytes;
} RuleFile;

// A zeroed one, with a digest, has no files.
typedef struct {
    Digest digest;
    Arena arena;
    LIST(RuleFile) files;
} RuleText;

// Takes the body of a part. False if it is malformed.
bool rule_text_add(RuleText *text, const json_t *body, Error *error);
// The digest of protocol/southbound.md. It sorts the files.
Digest rule_text_digest(RuleText *text);
// The caller makes the transaction.
bool rule_text_store(RuleText *text, Store *store, Error *error);
void rule_text_free(RuleText *text);

// Policies become entries here, and nowhere else.
#pragma once

#include "base/files.h"
#include "policy/order.h"

enum { MOST_DOCUMENT_MIB = 16 };

// The tables of protocol/tables.md before they are numbered: tenants have no id or generation,
// entries have no fid, and an entry's `tenant` is a name, or null for the operator.
typedef struct {
    json_t *device, *tenants, *entries;
} Wanted;

// False, with nothing to free, if it reported an error.
bool policy_compile(const char *bytes, size_t size, const Offer *offer, Report *report,
                    Wanted *wanted);
// For a controller's document, whose author has had the warnings: it seeks no shadows or strays.
bool policy_compile_json(json_t *value, const Offer *offer, Report *report, Wanted *wanted);
// Reads the report's file. With an offer it must be one that can be read again.
bool policy_compile_file(const Offer *offer, Report *report, Wanted *wanted);
void wanted_free(Wanted *wanted);

// Two steps of the above. The first reads the report's file, and the caller frees the bytes. The
// second makes the checks that need a whole document, and puts its policies in order.
bool policy_read_file(bool again, Report *report, Bytes *bytes);
bool policy_settle(Reader *reader, Document *document, Order *order);

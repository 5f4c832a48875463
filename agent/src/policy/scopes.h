// The tenants' scopes, and what lies within them.
#pragma once

#include "policy/document.h"

// Leaves each tenant one scope for each segment, and reports the overlaps between tenants.
void scopes_settle(Reader *reader, Document *document);
// Whether a flow of `tenant` can lie in `box`.
bool scopes_reach(const Document *document, const Owner *tenant, const Box *box);
// The `scope` of protocol/tables.md.
json_t *scopes_json(Arena *arena, const Owner *tenant);

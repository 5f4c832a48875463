// The tenants' scopes, and what lies within them.
#pragma once

#include "policy/document.h"

// Leaves each tenant one scope for each segment, and reports the overlaps between tenants.
void scopes_settle(Reader *reader, Document *document);
// Whether a flow of `tenant` can lie in `box`.
bool scopes_reach(const Document *document, const Owner *tenant, const Box *box);
// The segment whose scopes apply to a packet with this tag and vni. All zero for the bare prefixes.
Segment scopes_segment(const Document *document, uint32_t vlan, uint32_t vni);
// One item of the next.
json_t *scopes_prefix_json(Segment segment, Family family, Range prefix);
// The `scope` of protocol/tables.md.
json_t *scopes_json(Arena *arena, const Owner *tenant);

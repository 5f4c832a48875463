// The `overrides` of a tenant or of the operator: changes to single rules, by sid.
#pragma once

#include "policy/fields.h"

// The `overrides` of protocol/tables.md.
json_t *overrides_read(Reader *reader, const Node *node);

// A policy's `applications`.
#pragma once

#include "policy/fields.h"

// The `applications` of protocol/tables.md, or NULL if there are none.
json_t *applications_read(Reader *reader, const Node *node);

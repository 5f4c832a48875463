// A backup of the state folder: what the device enforces, and who it is.
//
// The file has a line with the format and the digest of the rest, a line with identity.json, and
// then state.db. The spool is left out: by the time of a restore, the controller has its alerts.
#pragma once

#include "base/text.h"

// The agent may be running. No file is replaced.
bool backup_write(const char *state, const char *file, Error *error);
// Into a folder that has neither tables nor an identity. After an error it still has none.
bool backup_restore(const char *state, const char *file, Error *error);

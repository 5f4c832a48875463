// The multicast groups and the clone sessions of protocol/bmv2.md.
#pragma once

#include "target/bmv2/session.h"

// Writes those that the switch lacks, or has otherwise.
bool copies_set_up(SwitchSession *session, Error *error);
bool copies_remove(SwitchSession *session, Error *error);

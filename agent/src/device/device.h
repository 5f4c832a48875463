// One device: an event loop that joins the supervisor, the updater, the uplink, the signals and the
// clients. Whatever can block runs on libuv's worker threads.
#pragma once

#include "device/launches.h"
#include "target/choice.h"
#include "update/sources.h"
#include "uplink/options.h"

// Runs until a signal stops it, or the start fails. False after an error, which it has said.
bool device_run(const char *state_path, const Sources *sources, const UplinkOptions *uplink,
                const EngineOptions *engine, const TargetChoice *choice);

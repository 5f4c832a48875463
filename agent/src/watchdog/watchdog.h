// The soft target, with a watchdog: while no engine takes a port's frames, the kernel applies
// `onFailure` to them.
//
//   bank      turns the tables into rows
//   kernel    attaches the programs of bpf/, and gives them the rows
//   counters  reads what they have counted
//
// A bank is written after its epoch is live, by a job of its own, so no change waits for it. The
// kernel knows the engine's epoch, and lets nothing pass by the bank of another.
#pragma once

#include <uv.h>

#include "target/target.h"

typedef struct Watchdog Watchdog;

// Attaches it to the ports, inside and outside, and takes it off any others that the state folder
// names. NULL after an error.
Watchdog *watchdog_open(const char *const ports[2], const char *state_path, Error *error);
// Closing that frees the Watchdog, and leaves the kernel's part running.
const Target *watchdog_target(const Watchdog *watchdog);
// Takes it off the ports that the state folder names, and off those of `ports` that are not NULL.
bool watchdog_detach(const char *const ports[2], const char *state_path, bool *was_attached,
                     Error *error);

// What an engine is to inherit, as protocol/control.md says.
void watchdog_descriptors(const Watchdog *watchdog, int descriptors[2]);
// An engine that was started under another cannot be kept.
uint64_t watchdog_identity(const Watchdog *watchdog);

// Its programs then stand in for nothing, and only a new agent attaches others.
bool watchdog_has_lost_a_port(const Watchdog *watchdog);

// To be called before counters are first read: those without a name would later seem to be new.
void watchdog_name_counters(Watchdog *watchdog, const Tables *tables);
// `settings` is the `target` of the status of an engine that runs `tables`. It is cheap to repeat.
void watchdog_follow(Watchdog *watchdog, uv_loop_t *loop, const Tables *tables, json_t *settings);
// Adds `watchdog`.
void watchdog_describe(const Watchdog *watchdog, bool has_engine, json_t *status);

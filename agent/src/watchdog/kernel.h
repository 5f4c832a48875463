// The programs of bpf/watchdog.c and their maps, which stay on the ports when the agent has gone.
#pragma once

#include "watchdog/bank.h"

typedef struct {
    struct bpf_object *object;
    int lease, gate; // descriptors, for the engine
    int banks, accounts;
    __u32 ports[2]; // by index, as the programs know them
    __u64 identity; // of what an engine shares with the programs
} Kernel;

// Takes the place of an earlier agent's programs without a gap, and keeps their maps. To be closed
// even after an error.
bool kernel_attach(Kernel *kernel, const char *const ports[2], Error *error);
// One that is made again under the same name is another port.
bool kernel_has_lost_a_port(const Kernel *kernel);
// Leaves the programs running.
void kernel_close(Kernel *kernel);
// A port that has none of ours, or is gone, is no error.
bool kernel_detach(const char *port, bool *was_attached, Error *error);

// Returns once no frame meets the old bank.
bool kernel_flip(const Kernel *kernel, const KernelBank *bank, Error *error);
// Of the bank that it has, or zero.
json_int_t kernel_epoch(const Kernel *kernel);
// Whether the engine's lease runs.
bool kernel_is_leased(const Kernel *kernel);

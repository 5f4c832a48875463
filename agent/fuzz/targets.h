// The agent's fuzz targets, which docs/fuzzing.md describes. Each aborts if the agent is at fault.
#pragma once

#include <stddef.h>
#include <stdint.h>

void fuzz_frames(const uint8_t *bytes, size_t size);
void fuzz_session(const uint8_t *bytes, size_t size);
void fuzz_policy(const uint8_t *bytes, size_t size);
void fuzz_watchdog(const uint8_t *bytes, size_t size);

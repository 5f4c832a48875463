#pragma once

constexpr bool IS_FULL_SIZE = LANES >= 1024;

void run_vectors(const char *folder);
void run_behaviours();
void run_random();
void run_speeds();

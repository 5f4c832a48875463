#pragma once

void run_vectors(const char *folder);
void run_behaviours();
void run_random();
void run_speeds();

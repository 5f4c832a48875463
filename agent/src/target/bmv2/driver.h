// The target of p4/, as protocol/bmv2.md has it:
//
//   rows      turns tables into rows
//   pipeline  turns rows into P4Runtime's entities
//   session   stays the primary, through the module of p4runtime.h
//   switch    keeps two banks, and writes what differs
//   ledger    gives each count to its owner
//
// This file keeps the switch and the engine in step.
#pragma once

#include "target/bmv2/options.h"
#include "target/target.h"

#define LEDGER_FILE "switch.json"

// Checks the files, and connects to nothing yet. NULL after an error.
Target *bmv2_open(const SwitchOptions *options, const char *state_path, Error *error);

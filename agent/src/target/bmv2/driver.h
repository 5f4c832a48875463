// The target of p4/, as protocol/bmv2.md has it:
//
//   rows      turns tables into rows
//   pipeline  turns rows into P4Runtime's entities
//   session   stays the primary, through the module of p4runtime.h
//   switch    keeps two banks, and writes what differs
#pragma once

#include "target/bmv2/options.h"
#include "target/bmv2/switch.h"

// Checks the files, and connects to nothing yet. NULL after an error.
Hardware *bmv2_open(const SwitchOptions *options, Error *error);
Switch *switch_of(const Hardware *hardware);

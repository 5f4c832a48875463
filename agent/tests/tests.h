// What the unit tests share. Each file has one group of tests, and main.c lists the groups.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "policy/compile.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

int test_ranges(void);
int test_policy(void);
int test_rule_table(void);
int test_store(void);
int test_options(void);
int test_uplink(void);
int test_follower(void);
int test_spool(void);
int test_rows(void);
int test_ledger(void);
int test_card(void);
int test_carrier(void);

// How many seeds a property is tried with: $PASS_SEEDS, if it is set.
unsigned seeds(void);
void seed_with(unsigned seed);
unsigned below(unsigned bound);

// Of a document that must be accepted. `warnings` may be NULL.
Wanted compiled(const char *text, json_t *warnings);
// A few tenants and policies out of a small stock, so that any two have much in common.
Wanted random_wanted(void);

"""Guards speed by counting instructions, which a busy machine does not change.

rules     a generated rule set of the kinds that public sets have
counting  small workloads, and what pass-engine takes for each under Valgrind

tests/bench/test_instructions.py holds the counts to budgets.json, which `make budgets` rewrites.
"""

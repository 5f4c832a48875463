"""`make bench`, which docs/benchmarks.md describes.

`parts` lists what is measured, on the captures of `workloads`. Each part's module measures figures,
which `results` saves, and turns them into rows, which `report` and `plot` show. `guard` holds the
engine to budgets of instructions in `make test`.
"""

"""Rewrites the budgets with what build/bin/pass-engine takes now."""

import json
import sys
import tempfile
from pathlib import Path

from demo.engine import RunError
from tests.bench import table
from tests.bench.guard import counting


def main() -> None:
    if reason := counting.lack():
        raise RunError(reason)
    with tempfile.TemporaryDirectory() as folder:
        new = counting.Counter(Path(folder)).count(*counting.WORKLOADS)
    old = counting.budgets()
    lines = [["workload", "instructions a packet", "before", "planted alerts", "before"]]
    for name, count in new.items():
        pairs = zip(count, old.get(name, (0, 0)), strict=True)
        lines.append([name, *(f"{figure:,}" for pair in pairs for figure in pair)])
    print(table.aligned(lines))
    written = {name: count._asdict() for name, count in new.items()}
    counting.BUDGETS.write_text(json.dumps(written, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main()
    except (RunError, OSError) as error:
        sys.exit(f"budgets: {error}")

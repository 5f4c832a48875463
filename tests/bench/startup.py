"""The time until rules are in force: at a first start, at a second, and after an edit.

A start ends when the capture is opened. Suricata's is taken from the races, which use that clock.
"""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from demo.engine import Json
from tests.bench import runs, workloads
from tests.bench.table import Row

_COLD, _WARM = 3, 30


def measure(rules: Path, count: int, workers: int) -> Json:
    seconds: dict[str, list[float]] = {"cold": [], "warm": []}
    for _ in range(count):
        with tempfile.TemporaryDirectory() as cache:
            # The first run fills the new cache, and the second finds it full.
            for times in seconds.values():
                run = runs.of_pass(workloads.one_packet(), rules, workers, Path(cache))
                times.append(run.timing.startup)
    return {"workers": workers} | {state: statistics.median(seconds[state]) for state in seconds}


def rows(measured: dict[str, Json], races: dict[str, Json]) -> Iterator[Row]:
    theirs = [race["suricata"]["startup"] for race in races.values()]
    peer = statistics.median(theirs) if theirs else 0

    def row(measure: str, seconds: float, target: int, note: str) -> Row:
        baseline, gain = (f"Suricata's start {peer:.1f}", peer / seconds) if peer else ("", None)
        return Row(f"{measure}, seconds", baseline, f"{seconds:.2f}", gain, note).aiming_at(target)

    if start := measured.get("start"):
        for state, target in ("cold", _COLD), ("warm", _WARM):
            yield row(f"{state} start", start[state], target, f"on {start['workers']} workers")
    if edits := measured.get("edit"):
        note = ", ".join(f"{kind} {seconds:.2f}" for kind, seconds in edits.items())
        yield row("one edited rule, live", max(edits.values()), _WARM, f"the slowest of {note}")

"""The gain in wall time from more workers on the same capture."""

import statistics
import tempfile
from collections import Counter
from pathlib import Path

from demo import engine
from tests.bench.table import Row


def measure(name: str, pcap: Path, rules: Path, runs: int, workers: int) -> Row:
    def run(count: int) -> engine.Run:
        with tempfile.TemporaryDirectory() as logs:
            return engine.inspect(
                pcap, rules, Path(logs), "-k", "none", "--workers", count
            ).checked()

    # Not timed: it brings the capture into the page cache, and gives the alerts to expect.
    reference = run(1)
    seconds: dict[int, list[float]] = {1: [], workers: []}
    # In turns, so that a noisy neighbour slows both alike.
    for count in [1, workers] * runs:
        timed = run(count)
        if Counter(timed.sids) != Counter(reference.sids):
            raise engine.RunError(f"the alerts on {pcap} changed in a run on {count} workers")
        seconds[count].append(timed.summary["seconds"])

    one, many = (statistics.median(seconds[count]) for count in (1, workers))
    gigabits = reference.summary["bytes"] * 8e-9
    return Row(
        f"{name}, Gbit/s on {workers} workers",
        f"1 worker {gigabits / one:.2f}",
        f"{gigabits / many:.2f}",
        one / many,
        f"{len(reference.alerts)} alerts",
    )

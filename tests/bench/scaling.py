"""The gain in wall time from more workers on the same capture, and where one worker's time goes."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from demo.engine import Json, RunError
from tests.bench import runs, stages, workloads
from tests.bench.table import Row

_ON_TWO_WORKERS = 1.8


def measure(pcap: Path, rules: Path, count: int, workers: int) -> Json:
    # In turns, so that a noisy neighbour slows both alike.
    pairs = [[runs.of_pass(pcap, rules, each) for each in (1, workers)] for _ in range(count)]
    first = pairs[0][0]
    if any(run.alerts != first.alerts for pair in pairs for run in pair):
        raise RunError(
            f"the alerts on {pcap} are not the same in all runs on 1 and {workers} workers"
        )
    one, many = (statistics.median(pair[side].timing.wall for pair in pairs) for side in (0, 1))
    return {
        "workers": workers,
        "bytes": first.summary["bytes"],
        "alerts": first.alerts.total(),
        "seconds_on_one": one,
        "seconds_on_many": many,
        "stages": stages.shares(runs.typical([pair[0] for pair in pairs])),
    }


def rows(measured: dict[str, Json]) -> Iterator[Row]:
    for name, each in measured.items():
        one, many = (each["bytes"] * 8e-9 / each[f"seconds_on_{n}"] for n in ("one", "many"))
        measure = f"{name}, Gbit/s on {each['workers']} workers"
        row = Row(measure, f"1 worker {one:.2f}", f"{many:.2f}", many / one, "the same alerts")
        has_target = name in workloads.STANDARD and each["workers"] == 2
        yield row.aiming_at(_ON_TWO_WORKERS) if has_target else row

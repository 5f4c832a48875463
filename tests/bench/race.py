"""Speed and memory against Suricata, as the shared `race` tool measures them."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from demo.engine import CACHE, PROGRAM, Json, RunError
from tests import shared
from tests.bench import runs, workloads
from tests.bench.table import Row

PER_CORE = {"mix": 4, "elephant": 4, "small": 8}
ON_TWO_WORKERS = {"elephant": 7}
_LESS_MEMORY = 2


def measure(pcap: Path, rules: Path, count: int, workers: int = 1) -> Json:
    runs.of_pass(workloads.one_packet(), rules)  # Every run is to find the rules cached.
    command: list[str | Path] = [sys.executable, shared.TOOLS / "race", "--runs", str(count)]
    command += ["--engine", shlex.quote(str(PROGRAM)), "--workers", str(workers)]
    command += ["--workload", pcap, "--rules", rules]
    environment = {**os.environ, "PASS_CACHE_DIR": str(CACHE)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    print(done.stdout, file=sys.stderr)

    def numbers(pattern: str) -> list[float]:
        if not (found := re.search(pattern, done.stdout, re.MULTILINE)):
            raise RunError(f"the race on {pcap} gave no result:\n{done.stderr}")
        return [float(number) for number in found.groups()]

    def side(name: str) -> Json:
        columns = "gbit_per_second", "gbit_per_cpu_second", "megabytes", "startup", "alerts"
        line = rf"^{name} *(\S+) +(\S+) +\d+ +(\d+) +(\S+) \(.*?\) *(\d+)"
        return dict(zip(columns, numbers(line), strict=True))

    precision, recall = numbers(r"precision (\S+)%, recall (\S+)%")
    return {
        "workers": workers,
        "suricata": side("suricata"),
        "pass": side("engine"),
        "ratio": numbers(r"^ratio by \w+ time: (\S+)")[0],
        "agreement": [precision / 100, recall / 100],
    }


def speed(races: dict[str, Json]) -> Iterator[Row]:
    for name, race in races.items():
        workers = race["workers"]
        column = "gbit_per_cpu_second" if workers == 1 else "gbit_per_second"
        unit = "Gbit per CPU-second" if workers == 1 else f"Gbit/s on {workers} workers each"
        theirs, ours = (race[side][column] for side in ("suricata", "pass"))
        row = Row(f"{name}, {unit}", f"Suricata {theirs:.2f}", f"{ours:.2f}", race["ratio"])
        target = {1: PER_CORE, 2: ON_TWO_WORKERS}.get(workers, {}).get(name)
        yield runs.judged(row, target, race["suricata"]["alerts"], *race["agreement"])


def memory(races: dict[str, Json]) -> Iterator[Row]:
    for name, race in races.items():
        theirs, ours = (race[side]["megabytes"] for side in ("suricata", "pass"))
        workers = f" on {race['workers']} workers" * (race["workers"] > 1)
        row = Row(
            f"{name}, peak MB{workers}", f"Suricata {theirs:.0f}", f"{ours:.0f}", theirs / ours
        )
        yield row.aiming_at(_LESS_MEMORY)

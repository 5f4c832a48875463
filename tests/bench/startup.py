"""Start-up time: a whole run on a capture of one packet, timed alike for both programs."""

import statistics
import tempfile
import time
from pathlib import Path

from demo import engine
from tests import suricata
from tests.bench import workloads
from tests.bench.table import Row


def measure(rules: Path, runs: int, with_peer: bool) -> list[Row]:
    pcap = workloads.one_packet()
    ours: dict[str, list[float]] = {"cold": [], "warm": []}
    theirs = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            logs = Path(folder)
            # The first run fills the new cache, and the second finds it full.
            for times in ours.values():
                began = time.monotonic()
                engine.inspect(pcap, rules, logs, "--cache-dir", logs / "cache").checked()
                times.append(time.monotonic() - began)
            if with_peer:
                began = time.monotonic()
                suricata.run(pcap, rules, logs)
                theirs.append(time.monotonic() - began)

    peer = statistics.median(theirs) if theirs else None
    rows = []
    for state, times in ours.items():
        own = statistics.median(times)
        baseline, gain = (f"Suricata {peer:.2f}", peer / own) if peer else ("", None)
        rows.append(Row(f"{state} start-up, seconds", baseline, f"{own:.2f}", gain))
    return rows

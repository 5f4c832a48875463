"""Timed runs of pass-engine on a capture, and the comparison of alerts."""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from demo import engine
from demo.engine import Json, RunError
from tests.bench.clock import Clock, Timing
from tests.bench.table import Row

# Of each sid on each flow.
Alerts = Counter[tuple[int, str, frozenset[str]]]

_LEAST_AGREEMENT = 0.99


class Run(NamedTuple):
    timing: Timing
    alerts: Alerts
    summary: Json


def alerts_in(eve: Path) -> Alerts:
    def key(event: Json) -> tuple[int, str, frozenset[str]]:
        ends = (f"{event.get(end + '_ip')}:{event.get(end + '_port')}" for end in ("src", "dest"))
        return event["alert"]["signature_id"], event.get("proto", ""), frozenset(ends)

    return Counter(map(key, engine.read_alerts(eve)))


def agreement(expected: Alerts, got: Alerts) -> tuple[float, float]:
    """Precision and recall."""
    both = (expected & got).total()
    return both / got.total() if got else 1.0, both / expected.total() if expected else 1.0


def of_pass(pcap: Path, rules: Path, workers: int = 1, cache: Path = engine.CACHE) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder)
        command: list[object] = [engine.PROGRAM, "-r", pcap, "-S", rules, "-l", logs, "-k", "none"]
        command += ["--workers", workers, "--cache-dir", cache, "--summary-json", logs / "summary"]
        with (
            Clock(pcap, logs) as clock,
            (logs / "output").open("wb") as output,
            subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process,
        ):
            timing = clock.follow(process.pid)
        if process.returncode != 0 or not timing:
            said = (logs / "output").read_text(errors="replace")[-4000:]
            raise RunError(f"pass-engine exited with {process.returncode} on {pcap}:\n{said}")
        return Run(timing, alerts_in(logs / "eve.json"), json.loads((logs / "summary").read_text()))


def judged(row: Row, target: float | None, alerts: int, precision: float, recall: float) -> Row:
    """A gain over Suricata counts only with the same alerts."""
    agrees = min(precision, recall) >= _LEAST_AGREEMENT
    note = f"{alerts:,.0f} alerts: precision {precision:.2%}, recall {recall:.2%}"
    if not alerts and agrees:
        note = "no alerts to compare"
    row = row._replace(note=note if agrees else f"{note}: TOO LOW")
    return row.aiming_at(target, agrees) if target else row


def typical(some: list[Run]) -> Run:
    """The one of median CPU time."""
    return sorted(some, key=lambda run: run.timing.cpu)[len(some) // 2]

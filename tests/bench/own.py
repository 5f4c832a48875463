"""Speed per core on the project's own workloads, in turns with one Suricata for all of them."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from demo.engine import Json, RunError
from tests.bench import runs, stages
from tests.bench.peer import Peer
from tests.bench.table import Row

# A flat cost may still grow by this much, since a larger table misses the caches more often.
_FLAT = 1.25


def measure(pcap: Path, rules: Path, count: int, peer: Peer | None) -> Json:
    ours, theirs = [], []
    for _ in range(count):
        ours.append(runs.of_pass(pcap, rules))
        theirs += [peer.run(pcap)] if peer else []
    typical = runs.typical(ours)
    figures = {key: typical.summary[key] for key in ("bytes", "not_inspected")}
    figures |= {"runs": count, "stages": stages.shares(typical), "pass": _cpu_seconds(ours)}
    if peer:
        pairs = list(zip(theirs, ours, strict=True))
        if any(a.summary["decoder"]["pkts"] != b.summary["packets"] for a, b in pairs):
            raise RunError(f"the two engines did not read the same number of packets from {pcap}")
        figures |= {
            "suricata": _cpu_seconds(theirs),
            "ratio": statistics.median(a.timing.cpu / b.timing.cpu for a, b in pairs),
            "alerts": theirs[0].alerts.total(),
            "agreement": min((runs.agreement(a.alerts, b.alerts) for a, b in pairs), key=min),
        }
    return figures


def measure_growth(few: Path, many: Path, rules: Path, count: int) -> Json:
    """Nanoseconds a packet on two captures that hold the same packets."""
    pairs = [(runs.of_pass(few, rules), runs.of_pass(many, rules)) for _ in range(count)]
    if any(a.alerts != b.alerts for a, b in pairs):
        raise RunError(f"{few} and {many} gave different alerts")
    packets = pairs[0][0].summary["packets"]
    return {
        name: _cpu_seconds([pair[side] for pair in pairs]) * 1e9 / packets
        for side, name in enumerate(("few", "many"))
    }


def rows(measured: dict[str, Json]) -> Iterator[Row]:
    for name, each in measured.items():
        gigabits = each["bytes"] * 8e-9
        row = Row(f"{name}, Gbit per CPU-second", "", f"{gigabits / each['pass']:.2f}", None)
        if "suricata" in each:
            row = row._replace(
                baseline=f"Suricata {gigabits / each['suricata']:.2f}", gain=each["ratio"]
            )
            row = runs.judged(row, 1, each["alerts"], *each["agreement"])
        skipped = ", ".join(f"{why} {count:,}" for why, count in each["not_inspected"].items())
        notes = [row.note, "one run" * (each["runs"] == 1), skipped and f"not inspected: {skipped}"]
        yield row._replace(note="; ".join(filter(None, notes)))


def growth_rows(measured: dict[str, Json]) -> Iterator[Row]:
    for each in measured.values():
        few, many = each["few"], each["many"]
        measure = "a million flows at once, ns a packet"
        row = Row(measure, f"a tenth {few:.0f}", f"{many:.0f}", few / many, "the same packets")
        yield row.aiming_at(1 / _FLAT)


def _cpu_seconds(some: list[runs.Run]) -> float:
    return statistics.median(run.timing.cpu for run in some)

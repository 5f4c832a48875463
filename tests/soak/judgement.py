"""Whether a process's memory is flat, and whether a device's counters are as they should be."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from demo.engine import Json

# Seconds. Closed connections are kept for a minute, so memory cannot be flat sooner.
WARM_UP = 120
SHORTEST_JUDGED = 2 * WARM_UP
MIB = 1 << 20


class Sample(NamedTuple):
    seconds: float
    resident: int


def floors(samples: Sequence[Sample]) -> list[int] | None:
    """The least in each third of the time after the warm-up, if the run was long enough. A compile
    makes a peak, and a leak lifts the floor."""
    if not samples or (end := samples[-1].seconds) < SHORTEST_JUDGED:
        return None
    start = max(WARM_UP, end / 4)
    edges = [start + (end - start) * third / 3 for third in range(4)]
    thirds = [[it.resident for it in samples if a <= it.seconds <= b] for a, b in pairwise(edges)]
    return [min(third) for third in thirds] if all(thirds) else None


def is_rising(floors: Sequence[int]) -> bool:
    """A pool may grow once, by a few huge pages. A leak lifts one floor after another."""
    first, middle, last = floors
    slack = MIB + first // 100
    return min(middle - first, last - middle) > slack or last - first > 8 * slack


def miscounts(stats: Json, rounds: int) -> list[str]:
    """Each round has one datagram to deny and one to alert on. TCP mends what it loses, so only the
    counters would show that."""
    faults = []
    if stats["dropped"] != {"drop.policy": rounds}:
        faults.append(f"{rounds:,} were to be denied, and the drops are {stats['dropped']}")
    if skipped := {k: v for k, v in stats["not_inspected"].items() if k != "decode.not_ip"}:
        faults.append(f"not everything was inspected: {skipped}")
    if stats["alerts"] != rounds:
        faults.append(f"{rounds:,} probes gave {stats['alerts']:,} alerts")
    return faults

"""The parts of the benchmark: what each needs, and what it measures on which capture."""

import contextlib
import functools
import gzip
import lzma
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demo.engine import Json
from tests import shared, suricata
from tests.bench import (
    control,
    edit,
    hyperscan,
    inline,
    offload,
    own,
    planning,
    race,
    scaling,
    startup,
    workloads,
)
from tests.bench.peer import Peer
from tests.bench.table import Row
from tests.live import lab
from tests.p4 import switch

# A measurement's name, and the function that makes it.
Steps = Iterator[tuple[str, Callable[[], Json]]]

_RESPONSE = "response"
WORKLOADS = *workloads.STANDARD, _RESPONSE, *workloads.OWN


@dataclass(frozen=True)
class Plan:
    rules: Path
    pcap: Path | None
    chosen: list[str]  # of WORKLOADS
    workers: int
    seconds: int
    control_sizes: tuple[int, int, int]

    @functools.cached_property
    def plain_rules(self) -> Path:
        """In one file that is not packed, which is all that Suricata reads."""
        openers: dict[str, Callable[[bytes], bytes]]
        openers = {".xz": lzma.decompress, ".gz": gzip.decompress}
        if self.rules.is_file() and self.rules.suffix not in openers:
            return self.rules
        texts = (openers.get(f.suffix, bytes)(f.read_bytes()) for f in rule_files(self.rules))
        plain = workloads.FOLDER / "unpacked.rules"
        plain.parent.mkdir(parents=True, exist_ok=True)
        plain.write_bytes(b"\n".join(texts))
        return plain

    def captures(self, *names: str) -> dict[str, Path]:
        """The user's own capture, or those of these workloads that are chosen and can be made."""
        if self.pcap:
            return {self.pcap.name: self.pcap}
        return {
            name: workloads.single_response() if name == _RESPONSE else workloads.standard(name)
            for name in names
            if name in self.chosen and (name == _RESPONSE or shared.present())
        }


class Part(NamedTuple):
    steps: Callable[[Plan, int], Steps]
    runs: int = 3
    lack: Callable[[], str | None] = lambda: None
    takes_pcap: bool = False


def rule_files(rules: Path) -> list[Path]:
    patterns = "*.rules", "*.rules.gz", "*.rules.xz"
    return sorted(f for each in patterns for f in rules.glob(each)) if rules.is_dir() else [rules]


def lack_of_peer() -> str | None:
    return (
        shared.ABSENT if not shared.present() else None if suricata.present() else suricata.ABSENT
    )


def _race(plan: Plan, runs: int) -> Steps:
    for name, pcap in plan.captures(*workloads.STANDARD).items():
        yield name, functools.partial(race.measure, pcap, plan.plain_rules, runs)


def _race_on_workers(plan: Plan, runs: int) -> Steps:
    for name, pcap in plan.captures(*race.ON_TWO_WORKERS).items():
        yield name, functools.partial(race.measure, pcap, plan.plain_rules, runs, plan.workers)


def _scaling(plan: Plan, runs: int) -> Steps:
    for name, pcap in plan.captures(*workloads.STANDARD, _RESPONSE).items():
        yield name, functools.partial(scaling.measure, pcap, plan.plain_rules, runs, plan.workers)


def _own(plan: Plan, runs: int) -> Steps:
    rules = plan.plain_rules
    pcaps = {name: workloads.own(name, rules) for name in workloads.OWN if name in plan.chosen}
    with Peer(rules) if pcaps and not lack_of_peer() else contextlib.nullcontext() as peer:
        for name, pcap in pcaps.items():
            # A million flows take Suricata longer than all the others together.
            count = 1 if name == "million" else runs
            yield workloads.OWN[name], functools.partial(own.measure, pcap, rules, count, peer)


def _flows(plan: Plan, runs: int) -> Steps:
    few, many = (workloads.own(name, plan.plain_rules) for name in ("tenth", "million"))
    yield "million", lambda: own.measure_growth(few, many, plan.plain_rules, runs)


def _snort(plan: Plan, runs: int) -> Steps:
    rules, pcap = workloads.snort_rules(), workloads.standard("mix")
    with Peer(rules) as peer:
        yield "mix with Snort's community rules", lambda: own.measure(pcap, rules, runs, peer)


def _hyperscan(plan: Plan, runs: int) -> Steps:
    for name, pcap in plan.captures(*workloads.STANDARD).items():
        yield name, functools.partial(hyperscan.measure, pcap, plan.plain_rules, runs)


def _startup(plan: Plan, runs: int) -> Steps:
    yield "start", lambda: startup.measure(plan.plain_rules, runs, plan.workers)


def _edit(plan: Plan, runs: int) -> Steps:
    yield "edit", lambda: edit.measure(plan.plain_rules, runs, plan.workers)


def _inline(plan: Plan, runs: int) -> Steps:
    return _of_rows(inline.measure(plan.plain_rules, runs, plan.seconds, not lack_of_peer()))


def _offload(plan: Plan, runs: int) -> Steps:
    return _of_rows(offload.measure(plan.rules, runs))


def _control(plan: Plan, _: int) -> Steps:
    return _of_rows(control.measure(plan.rules, *plan.control_sizes, not lack_of_peer()))


def _planning(plan: Plan, runs: int) -> Steps:
    return _of_rows(planning.measure(plan.plain_rules, plan.captures("mix", "elephant"), runs))


def _of_rows(rows: Iterator[Row]) -> Steps:
    """Of a part that makes its rows itself. All so far are saved again with each new one."""
    made: list[Json] = []
    for row in rows:
        made.append(row._asdict())
        yield "rows", lambda: {"rows": made}


ON_CAPTURES = {
    "race": Part(_race, 5, lack_of_peer, takes_pcap=True),
    "race-workers": Part(_race_on_workers, 5, lack_of_peer, takes_pcap=True),
    "scaling": Part(_scaling, 15, takes_pcap=True),
    "startup": Part(_startup, takes_pcap=True),
    "edit": Part(_edit, lack=lab.lack),
    "own": Part(_own),
    "flows": Part(_flows),
    "snort": Part(_snort, lack=lack_of_peer),
    "hyperscan": Part(_hyperscan, takes_pcap=True),
}
ALL = ON_CAPTURES | {
    "inline": Part(_inline, lack=lambda: lab.lack("wrk")),
    "offload": Part(_offload, lack=switch.lack),
    "control": Part(_control, 1, lab.lack),
    "plan": Part(_planning, 9, takes_pcap=True),
}

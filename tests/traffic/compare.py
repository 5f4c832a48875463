"""Pairs the records of two engines, and counts field by field where they agree."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from demo.engine import Json

ENDS = "proto", "src_ip", "src_port", "dest_ip", "dest_port"
# What tells apart the records of one connection. Those that it does not are paired in their order.
NAMES = {
    "alert": ["alert.signature_id"],
    "dns": ["dns.type", "dns.id"],
    "drop": ["pcap_cnt"],
    "fileinfo": ["fileinfo.filename"],
    "flow": ["flow.start"],
    "http": ["tx_id"],
}
EXAMPLES = 3

Fields = dict[str, object]


def read(eve: Path) -> list[Json]:
    with eve.open("rb") as lines:
        return [json.loads(line) for line in lines]


def _leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, f"{path}.{name}" if path else name)
    else:
        yield path, value


def _by_name(kind: str, records: Iterable[Json]) -> dict[tuple[object, ...], Fields]:
    named: dict[tuple[object, ...], Fields] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for fields in (dict(_leaves(record)) for record in records if record["event_type"] == kind):
        name = tuple(fields.get(field) for field in (*ENDS, *NAMES.get(kind, [])))
        seen[name] += 1
        named[*name, seen[name]] = fields
    return named


class Comparison:
    """Of one kind of record, over any number of captures."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.paired = 0
        self.missing: list[str] = []
        self.extra: list[str] = []
        # By field: the pairs in which either record has it, and those in which it differs.
        self.present: Counter[str] = Counter()
        self.in_both: set[str] = set()
        self.different: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, capture: str, peer: Iterable[Json], ours: Iterable[Json]) -> None:
        expected, found = _by_name(self.kind, peer), _by_name(self.kind, ours)
        self.missing += [f"{capture} {name}" for name in expected if name not in found]
        self.extra += [f"{capture} {name}" for name in found if name not in expected]
        for name in (name for name in expected if name in found):
            self.paired += 1
            self.in_both |= expected[name].keys() & found[name].keys()
            for field in expected[name] | found[name]:
                self.present[field] += 1
                theirs, own = expected[name].get(field), found[name].get(field)
                if theirs != own:
                    self.different[field].append(f"{capture} {name}: {theirs!r:.90} != {own!r:.90}")

    @property
    def share_paired(self) -> float:
        """Of the engine that has more records."""
        unpaired = max(len(self.missing), len(self.extra))
        return self.paired / (self.paired + unpaired) if unpaired else 1

    def agreement(self, field: str) -> float:
        """Among the pairs in which either record has the field."""
        return 1 - len(self.different.get(field, [])) / self.present[field]

    def describe(self, fields: Iterable[str]) -> str:
        groups = {"only Suricata": self.missing, "only PASS": self.extra}
        for field in fields:
            groups[f"{field}, of {self.present[field]}"] = self.different.get(field, [])
        lines = [f"{self.kind}: {self.paired} pairs"]
        for title, cases in groups.items():
            if cases:
                lines += [f"  {title}: {len(cases)}", *(f"    {it}" for it in cases[:EXAMPLES])]
        return "\n".join(lines)

"""The control plane: how soon a change is enforced, and in how many bytes."""

import io
import math
import re
import select
import signal
import statistics
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from demo.engine import Json, RunError
from tests.bench import fleet, inline, tenants
from tests.bench.table import Row
from tests.control.api import WAIT, Api
from tests.control.pieces import inspect
from tests.control.site import Site
from tests.live import traffic
from tests.live.device import COMPILING
from tests.live.lab import SERVER, Lab

_SIZES = 100, 1_000, 10_000, 30_000
# Each change turns one of these rules on and the other off, which a datagram then shows.
_PROBES = "left", "right"
# Seconds between probes. They take from the same cores, and a change is seen up to this late.
_PAUSE = 0.0002


class Change(NamedTuple):
    enforced: float
    replied: float
    bytes_down: int
    bytes_up: int


class _Bench:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._tenant = site.add_tenant("bench", SERVER)
        self._flow = traffic.udp(site.lab, 9000)
        self._flow.converse()
        self._turn = 0

    def _bytes(self) -> tuple[int, int]:
        """That the agent's TCP connection has taken and given, TLS included."""
        text = self._site.lab.device.run("ss", "-Htni", "state", "established", "dport = :7443")
        counts = dict(re.findall(r"bytes_(\w+):(\d+)", text))
        return int(counts["received"]), int(counts["acked"])

    def _time(self, api: Api, route: str, body: Json | bytes) -> Change:
        """Of a PUT that turns the next probe alone on. Both clocks start before it is sent."""
        dropped, freed = (f"probe-{_PROBES[i]}".encode() for i in (self._turn, 1 - self._turn))
        down, up = self._bytes()
        began = time.perf_counter()
        api.send("PUT", route, body)
        enforced = self._first_arrival(freed, api, began)
        api.receive()
        replied = time.perf_counter()
        self._expect_only(freed, dropped)
        enforced = enforced or time.perf_counter()
        self._turn = 1 - self._turn
        now = self._bytes()
        return Change(enforced - began, replied - began, now[0] - down, now[1] - up)

    def _first_arrival(self, probe: bytes, api: Api, began: float) -> float | None:
        """Sends what was dropped until one gets through. None if the reply comes before that."""
        server, reply = self._flow.server.fileno(), api.fileno()
        while (elapsed := time.perf_counter() - began) < COMPILING:
            self._flow.client.send(probe)
            # A long wait has long pauses, so that probing does not slow the compiling of rules.
            pause = max(_PAUSE, elapsed / 100)
            if ready := select.select([server, reply], [], [], pause)[0]:
                return time.perf_counter() if server in ready else None
        return None

    def _expect_only(self, passed: bytes, dropped: bytes) -> None:
        """This also shows that the next change's probe cannot arrive before that change."""
        last = passed + b", the last"
        self._flow.client.send(dropped)
        self._flow.client.send(last)
        while (arrived := self._flow.server.recv(100)) != last:
            if arrived != passed:
                raise RunError(f"{arrived!r} got through after the change was live")

    def change_policy(self, choices: list[list[str]]) -> Change:
        policy = inspect(categories=[*choices[self._turn], _PROBES[self._turn]])
        return self._time(self._tenant, "/policies/inspect" + WAIT, policy)

    def send_rules(self, rules: list[bytes]) -> Change:
        operator, route = self._site.operator, "/rule-sets/sent/content" + WAIT
        operator.put(route, _probe(1 - self._turn))
        self._tenant.put("/policies/inspect" + WAIT, inspect(ruleSet="sent"))
        text = b"".join([_probe(self._turn), *rules])
        return self._time(operator, route, text)


def _probe(side: int) -> bytes:
    options = f'msg:"probe"; content:"probe-{_PROBES[side]}"; noalert; sid:{999_999_001 + side};'
    return f"drop udp any any -> any 9000 ({options})\n".encode()


def _archive(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _choose(sizes: dict[str, int], goal: int) -> list[str]:
    """Categories with at least `goal` rules in all, and not many more. Empty if there are none."""
    left, chosen = dict(sizes), []
    while goal > 0 and left:
        enough = [name for name in left if goal <= left[name] <= goal + max(50, goal // 2)]
        fitting = [name for name in left if left[name] < goal]
        name = (
            max(fitting, key=left.__getitem__)
            if fitting and not enough
            else min(enough or left, key=left.__getitem__)
        )
        chosen.append(name)
        goal -= left.pop(name)
    return chosen if goal <= 0 else []


def _two_choices(sizes: dict[str, int], goal: int) -> list[list[str]]:
    """The second does without the last category of the first, if the set allows."""
    first = _choose(sizes, goal)
    others = {name: size for name, size in sizes.items() if name not in first[-1:]}
    return [first, _choose(others, goal) or first]


def _suricata_reload(rules: Path) -> float:
    """Seconds from SIGUSR2, as its manual describes, until it says that the new rules run."""
    with Lab(offloads=False) as lab:
        process = inline.start_suricata(lab, rules).process
        began = time.perf_counter()
        process.signal(signal.SIGUSR2)
        process.await_output("rule reload complete", COMPILING)
        return time.perf_counter() - began


def _percentiles(seconds: list[float]) -> str:
    p99 = sorted(seconds)[math.ceil(len(seconds) * 0.99) - 1]
    return f"p50 {statistics.median(seconds) * 1000:.1f}, p99 {p99 * 1000:.1f}"


def _rows(
    goal: int, changes: list[Change], sent: Change, note: str, reload: float | None
) -> Iterator[Row]:
    enforced = [change.enforced for change in changes]
    replied = [change.replied for change in changes]
    p50, ours = statistics.median(enforced), _percentiles(enforced)
    measure = f"change of {goal:,} rules"
    if reload:
        yield Row(
            f"{measure}, ms",
            f"Suricata's reload {reload * 1000:,.0f}",
            ours,
            reload / p50,
            "one reload, of the whole set",
        )
    yield Row(
        f"{measure}, ms",
        f"sending them {sent.enforced * 1000:,.0f}",
        ours,
        sent.enforced / p50,
        note,
    )
    yield Row(
        f"{measure}, ms to the reply",
        f"Suricata's reload {reload * 1000:,.0f}"
        if reload
        else f"sending them {sent.replied * 1000:,.0f}",
        _percentiles(replied),
        (reload or sent.replied) / statistics.median(replied),
        "of the same calls, with ?wait; the rows above end at the first changed verdict",
    )
    down = statistics.median_high(change.bytes_down for change in changes)
    up = statistics.median_high(change.bytes_up for change in changes)
    yield Row(
        f"{measure}, bytes southbound",
        f"sending them {sent.bytes_down:,}",
        f"{down}",
        sent.bytes_down / down,
        f"and {up} back",
    )


def _changes(site: Site, lines: list[bytes], count: int, reload: float | None) -> Iterator[Row]:
    categories = site.operator.items("/rule-sets/default/categories")
    sizes = {each["name"]: each["rules"] for each in categories if each["name"] not in _PROBES}
    goals = [goal for goal in _SIZES if goal <= sum(sizes.values())] or [sum(sizes.values())]
    bench = _Bench(site)
    for _ in range(3 * count):  # The controller's JVM compiles its path meanwhile.
        bench.change_policy(_two_choices(sizes, goals[0]))
    for goal in goals:
        choices = _two_choices(sizes, goal)
        changes = [bench.change_policy(choices) for _ in range(count)]
        sent = bench.send_rules([lines[i * len(lines) // goal] for i in range(goal)])
        enabled = [f"{sum(map(sizes.__getitem__, each)):,} in {len(each)}" for each in choices]
        note = f"one upload; {count} changes between {' and '.join(enabled)} categories"
        yield from _rows(goal, changes, sent, note, reload)
    site.operator.delete("/tenants/bench")
    site.operator.delete("/rule-sets/sent" + WAIT)


def measure(
    rules: Path, changes: int, tenant_count: int, agents: int, with_peer: bool
) -> Iterator[Row]:
    paths = sorted(rules.glob("*.rules")) if rules.is_dir() else [rules]
    files = {path.name: path.read_bytes() for path in paths}
    lines = [
        line + b"\n" for text in files.values() for line in text.splitlines() if line[:1].isalpha()
    ]
    if not lines:
        raise RunError(f"{rules} has no rules in plain text")
    probes = {f"{name}.rules": _probe(side) for side, name in enumerate(_PROBES)}
    reload = _suricata_reload(rules.absolute()) if with_peer else None
    with Lab() as lab:
        site = Site(lab)
        site.operator.put("/rule-sets/default/content" + WAIT, _archive(files | probes))
        yield from _changes(site, lines, changes, reload)
        yield tenants.measure(site, tenant_count)
    yield from fleet.measure(agents)

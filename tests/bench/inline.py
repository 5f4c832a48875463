"""PASS and Suricata in the path of live traffic, with the same rules and two workers each, and a
forwarder that inspects nothing as the ceiling.

Each has a lab of its own and is started once. They are measured in turns, so that a noisy
neighbour slows all alike. The client is $HOME_NET, which is where most rules expect it.
"""

import contextlib
import json
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from demo.engine import BUILD, RunError
from tests import shared, suricata
from tests.bench import loads, rfc9411, workloads
from tests.bench.loads import Figures, Subject
from tests.bench.table import Row
from tests.live.device import COMPILING, Engine
from tests.live.lab import CLIENT, Lab, lack_of_xdp

FORWARDER = BUILD / "test/bare-forwarder"

# For each second of a run: the bytes of the download, and the connections that are held open.
_DOWNLOAD_RATE = 40 * 10**6
_CONNECTIONS = 5000
_MOST_CONNECTIONS = 50_000
_VARIABLES = "--set", f"vars.address-groups.HOME_NET=[{CLIENT}]"
# The least gains over Suricata.
_TARGETS = {f"{loads.ONE_FLOW}, Mbit/s": 2.5, f"{loads.DOWNLOAD}, Mbit/s": 4, loads.P99: 3}

Results = dict[Subject, Figures]


class Way(NamedTuple):
    """One way for frames to cross the device: through PASS, and through nothing."""

    name: str
    engine: Engine
    ours: Subject
    bare: Subject


class Labs(contextlib.ExitStack):
    """They all serve the same files."""

    def __init__(self, download: bytes, connections: int) -> None:
        super().__init__()
        self._download, self._connections = download, connections
        self._file: Path | None = None

    def add(self, offloads: bool = False, xdp: bool = False) -> Lab:
        lab = self.enter_context(Lab(offloads, xdp))
        rfc9411.prepare(lab, self._download)
        if self._file:
            (lab.folder / "www/download").hardlink_to(self._file)
        else:
            self._file = lab.write("www/download", self._download)
        # nginx closes idle connections when only a sixteenth are left.
        lab.start_nginx(access_log=False, connections=self._connections * 9 // 8 + 1000)
        return lab


def _start_way(name: str, new_lab: Callable[[], Lab], rules: Path) -> Way:
    lab = new_lab()
    settings = ("-c", suricata.CONFIGURATION) if shared.present() else ("-k", "none")
    planted = lab.write("planted.rules", loads.PLANTED_RULES)
    engine = Engine(lab, *settings, *_VARIABLES, "-S", rules, "-S", planted, "--workers", 2)
    ours = Subject(f"PASS on {name}", lab, engine.process, engine.eve)
    lab = new_lab()
    forwarder = lab.device.start(FORWARDER, "inside", "outside", *["--af-xdp"] * lab.xdp)
    forwarder.await_output("ready:")
    return Way(name, engine, ours, Subject(f"the forwarder on {name}", lab, forwarder, None))


def start_suricata(lab: Lab, rules: Path) -> Subject:
    """As its manual sets up AF_PACKET IPS mode: a thread for each port. Its rings hold as many
    frames as those of PASS."""
    ports = [
        {"interface": port, "copy-iface": peer, "copy-mode": "ips", "cluster-id": cluster}
        | {"threads": 1, "cluster-type": "cluster_flow", "defrag": "no", "ring-size": 16384}
        for cluster, (port, peer) in enumerate([("inside", "outside"), ("outside", "inside")], 98)
    ]
    planted = lab.write("planted.rules", loads.PLANTED_RULES)
    settings = {
        "include": str(suricata.CONFIGURATION),
        "classification-file": str(suricata.CLASSIFICATIONS),
        "rule-files": [str(rules), str(planted)],
        "af-packet": ports,
        "livedev": {"use-for-tracking": "no"},
    }
    lines = [f"{key}: {json.dumps(value)}\n" for key, value in settings.items()]
    configuration = lab.write("suricata.yaml", "".join(["%YAML 1.1\n---\n", *lines]))
    process = lab.device.start(
        *("suricata", "-c", configuration, "--af-packet", "--runmode", "workers"),
        *("-l", lab.folder, *_VARIABLES, "--set", "stream.inline=yes"),
    )
    process.await_output("Engine started", COMPILING)
    return Subject("Suricata", lab, process, lab.folder / "eve.json")


class _Drops:
    """Which load has made each engine drop frames."""

    def __init__(self, ways: list[Way]) -> None:
        self._so_far = {way: Counter[str]() for way in ways}

    def under(self, load: str) -> Iterator[Row]:
        """Those since the last call."""
        for way, earlier in self._so_far.items():
            if new := Counter[str](way.engine.stats()["dropped"]) - earlier:
                yield Row(f"dropped under {load}: {way.name}", "", "", None, _listed(new))
                earlier.update(new)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def _medians(load: Callable[[Subject], Figures], subjects: list[Subject], runs: int) -> Results:
    turns = [[load(subject) for subject in subjects] for _ in range(runs)]
    return {
        subject: {name: statistics.median(run[name] for run in own) for name in own[0]}
        for subject, own in zip(subjects, zip(*turns, strict=True), strict=True)
    }


def _row(name: str, way: Way, results: Results, baseline: Subject | None) -> Row:
    own, theirs = results[way.ours][name], results[baseline][name] if baseline else 0
    better, worse = (theirs, own) if name.endswith((" ms", " per GB")) else (own, theirs)
    shown = f"{baseline.name} {_shown(theirs)}" if baseline else ""
    note = f"bare forwarder {_shown(results[way.bare][name])}" if way.bare in results else ""
    # A figure that starts with "that" only says under what load the one before it was taken.
    gain = better / worse if better and worse and not name.startswith("that ") else None
    return Row(f"{name}: {way.name}", shown, _shown(own), gain, note)


def _rows(ways: list[Way], results: Results, peer: Subject | None) -> Iterator[Row]:
    for name in results[ways[0].ours]:
        for way in ways:
            row = _row(name, way, results, peer)
            yield row.aiming_at(_TARGETS[name]) if name in _TARGETS else row


def _shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"


def _accounts(ways: Iterable[Way], subjects: Iterable[Subject]) -> Iterator[Row]:
    for way in ways:
        stats = way.engine.stats()
        for kind in "not_inspected", "dropped":
            yield Row(f"{kind.replace('_', ' ')}: {way.name}", "", "", None, _listed(stats[kind]))
    for subject in subjects:
        if subject.faults:
            yield Row(f"outside RFC 9411: {subject.name}", "", "", None, "; ".join(subject.faults))


def measure(rules: Path, runs: int, seconds: int, with_peer: bool) -> Iterator[Row]:
    """A run behind a target takes `seconds`, and the others two thirds of that."""
    if not FORWARDER.exists():
        raise RunError(f"{FORWARDER} is missing: run `make build-forwarder`")
    rules, briefly = rules.absolute(), max(1, seconds * 2 // 3)
    download = workloads.response_body(seconds * _DOWNLOAD_RATE) + loads.PLANTED_IN_BODY
    connections = min(seconds * _CONNECTIONS, _MOST_CONNECTIONS, rfc9411.allow_connections())
    with Labs(download, connections) as labs:
        print("starting the engines", file=sys.stderr)
        ways = [_start_way("AF_PACKET", labs.add, rules)]
        if reason := lack_of_xdp():
            print(f"no AF_XDP: {reason}", file=sys.stderr)
        else:
            ways.append(_start_way("AF_XDP", partial(labs.add, xdp=True), rules))
        offloaded = _start_way("AF_PACKET, GSO", partial(labs.add, offloads=True), rules)
        peer = start_suricata(labs.add(), rules) if with_peer else None
        engines = [way.ours for way in ways] + ([peer] if peer else [])
        capped = [*engines, ways[0].bare]
        everyone = [*engines, *(way.bare for way in ways), offloaded.ours, offloaded.bare]
        for subject in [*engines, offloaded.ours]:
            loads.planted_stream(subject, len(download))

        drops = _Drops([*ways, offloaded])
        one_flow = _medians(partial(loads.one_flow, seconds=seconds), everyone, runs)
        yield from drops.under(loads.ONE_FLOW)
        download_figures = _medians(loads.download, everyone, runs)
        yield from drops.under(loads.DOWNLOAD)
        for results in one_flow, download_figures:
            yield from _rows(ways, results, peer)
            yield from (
                _row(name, offloaded, results, ways[0].ours) for name in results[engines[0]]
            )

        # Without Suricata, half of what PASS carries stands in for its top rate.
        top = one_flow[peer or engines[0]][f"{loads.ONE_FLOW}, Mbit/s"] / (1 if peer else 2)
        paced = partial(loads.requests_beside_an_elephant, seconds=seconds, megabits=round(top))
        yield from _rows(ways, _medians(paced, capped, runs), peer)
        yield from drops.under("the paced elephant")
        many_flows = partial(loads.many_flows, seconds=briefly)
        yield from _rows(ways, _medians(many_flows, engines, runs), peer)
        yield from drops.under("32 iperf3 flows")

        def at_half_load(subject: Subject, of: Subject | None = None) -> Figures:
            return rfc9411.latency(subject, briefly, carried[of or subject][rfc9411.THROUGHPUT] / 2)

        def at_load_of(other: Subject, subject: Subject) -> Figures:
            figures = at_half_load(subject, of=other)
            means = {name: figure for name, figure in figures.items() if "mean" in name}
            return {f"at {other.name}'s load, {name}": mean for name, mean in means.items()}

        carried = _medians(partial(rfc9411.throughput, seconds=briefly), capped, runs)
        yield from _rows(ways, carried, peer)
        yield from drops.under("RFC 9411's throughput")
        connection_rate = partial(rfc9411.connection_rate, seconds=briefly)
        yield from _rows(ways, _medians(connection_rate, capped, runs), peer)
        yield from drops.under("RFC 9411's connection rate")
        yield from _rows(ways, _medians(at_half_load, capped, runs), peer)
        if peer:
            alike = _medians(partial(at_load_of, peer), [way.ours for way in ways], runs)
            yield from _rows(ways, alike, None)
        yield from drops.under("RFC 9411's half load")
        held = _medians(partial(rfc9411.concurrent_connections, count=connections), engines, 1)
        for row in _rows(ways, held, peer):
            yield row._replace(gain=None, note="all that were opened: no limit was reached")
        yield from drops.under("the concurrent connections and their close")

        proof = "at the end of a raw stream, of every download, and of the oldest connection"
        yield Row("planted attacks found", "Suricata all" if peer else "", "all", None, proof)
        yield from _accounts([*ways, offloaded], everyone)

"""PASS and Suricata in the path of live traffic, with the same rules and two workers each.

Each has a lab of its own and is started once. They are measured in turns, so that a noisy
neighbour slows both alike. The client is $HOME_NET, which is where most rules expect it.
"""

import contextlib
import json
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from tests import shared, suricata
from tests.bench import loads, workloads
from tests.bench.loads import Figures, Subject
from tests.bench.table import Row
from tests.live.device import COMPILING, Engine
from tests.live.lab import CLIENT, Lab

# Seconds of a download at this many bytes a second make its size.
_DOWNLOAD_RATE = 40 * 10**6
_VARIABLES = "--set", f"vars.address-groups.HOME_NET=[{CLIENT}]"


def _prepare(lab: Lab, download: bytes) -> None:
    lab.write("www/download", download)
    lab.start_nginx(access_log=False)


def _start_pass(lab: Lab, rules: Path) -> Engine:
    settings = ("-c", suricata.CONFIGURATION) if shared.present() else ("-k", "none")
    planted = lab.write("planted.rules", loads.PLANTED_RULES)
    return Engine(lab, *settings, *_VARIABLES, "-S", rules, "-S", planted, "--workers", 2)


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


def _medians(
    load: Callable[[Subject], Figures], subjects: list[Subject], runs: int
) -> list[Figures]:
    turns = [[load(subject) for subject in subjects] for _ in range(runs)]
    return [
        {name: statistics.median(run[name] for run in own) for name in own[0]}
        for own in zip(*turns, strict=True)
    ]


def _rows(ours: Figures, theirs: Figures | None, note: str = "") -> Iterator[Row]:
    for name, own in ours.items():
        peer = theirs[name] if theirs else 0
        better, worse = (own, peer) if name.endswith("/s") else (peer, own)
        baseline = f"Suricata {_shown(peer)}" if theirs else ""
        yield Row(name, baseline, _shown(own), better / worse if better and worse else None, note)


def _shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"


def _counters(engine: Engine, kind: str) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in engine.stats()[kind].items()) or "none"


def measure(rules: Path, runs: int, seconds: int, with_peer: bool) -> Iterator[Row]:
    rules = rules.absolute()
    download = workloads.response_body(seconds * _DOWNLOAD_RATE) + loads.PLANTED_IN_BODY
    with contextlib.ExitStack() as cleanup:
        labs = [cleanup.enter_context(Lab(offloads=False)) for _ in range(1 + with_peer)]
        for lab in labs:
            _prepare(lab, download)
        print("starting the engines", file=sys.stderr)
        engine = _start_pass(labs[0], rules)
        subjects = [Subject("PASS", labs[0], engine.process, engine.eve)]
        subjects += [start_suricata(lab, rules) for lab in labs[1:]]
        for subject in subjects:
            loads.planted_stream(subject, len(download))

        all_loads = loads.all_loads(seconds)
        peers = []
        for load in all_loads:
            ours, *theirs = _medians(load, subjects, runs)
            peers.append(next(iter(theirs), None))
            yield from _rows(ours, peers[-1])

        labs[0].set_offloads(True)
        for load, peer in zip(all_loads[:2], peers, strict=False):
            [ours] = _medians(load, subjects[:1], runs)
            yield from _rows(ours, peer, "offloads on for PASS only")

        proof = "at the end of a raw stream, and of every download"
        yield Row("planted attacks found", "Suricata all" if with_peer else "", "all", None, proof)
        yield Row("not inspected by PASS", "", "", None, _counters(engine, "not_inspected"))
        yield Row("dropped by PASS", "", "", None, _counters(engine, "dropped"))

"""The planner's errors and its simulation: prints the tables of docs/planning.md, and plots."""

import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from demo.engine import BUILD, PROGRAM, REPOSITORY, Json, RunError
from tests import shared
from tests.bench.table import Row
from tests.control.site import CONTROLLER, PASSCTL
from tests.live.device import AGENT, COMPILING
from tests.live.process import Process

# The controller runs a capture 20 times for a simulation, at nine runs.
_CAPTURE_BYTES = 100 * 10**6
_POLICY = "{policies: [{name: all, chain: [sfw, ids]}], default: allow}"
_TYPES = "tcpSyn", "tcpLater", "udpFirst", "udpLater"
_CAPTURE = "capture: "
_PLOTTED_FLOWS = 100
_TIMES = "\N{MULTIPLICATION SIGN}"
_MODEL_AIM, _SIMULATION_AIM = 0.10, 0.15


class _Site:
    """A controller on the loopback, with a device that never connects."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.was_busy = folder, False
        with socket.create_server(("127.0.0.1", 0)) as probe:
            southbound = f"127.0.0.1:{probe.getsockname()[1]}"
        flags = [f"--data={folder}/data", f"--agent={AGENT}", f"--engine={PROGRAM}"]
        flags += ["--listen=127.0.0.1:0", f"--southbound={southbound}"]
        # With Java's second compiler, the same simulations take less time.
        command = ["env", "PASS_JAVA_OPTIONS=-XX:TieredStopAtLevel=4", str(CONTROLLER), *flags]
        self._controller = Process(command, folder / "controller.log")

    def set_up(self, rules: Path) -> None:
        self._controller.await_output("ready:", COMPILING)
        self.passctl("set", "rule-set", "default", "-f", rules)
        self.passctl("apply", "-f", "-", stdin=_POLICY)
        self.passctl("create", "device", "planned")

    def plan(self, *words: object) -> Json:
        return dict(json.loads(self.passctl("plan", *words, "-o", "json")))

    def passctl(self, *words: object, stdin: str = "") -> str:
        environment = {name: value for name, value in os.environ.items() if name != "PASS_TENANT"}
        environment["PASS_SERVER"] = re.findall(r"ready: (\S+)", self._controller.output)[0]
        environment["PASS_TOKEN"] = (self._folder / "data/operator.token").read_text().strip()
        environment["PASSCTL_LOGIN"] = str(self._folder / "login.json")
        command = [str(word) for word in (PASSCTL, *words)]
        done = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            log = self._controller.output[-2000:]
            raise RunError(f"{' '.join(command)}: {done.stderr}\nthe controller's log: {log}")
        self.was_busy |= "machine was busy" in done.stderr
        return done.stdout

    def close(self) -> None:
        self._controller.close()


def measure(rules: Path, captures: dict[str, Path], runs: int) -> Iterator[Row]:
    is_standard = shared.present() and rules == shared.et_open()
    plots = REPOSITORY / "docs/planning" if is_standard else BUILD / "bench/planning"
    with tempfile.TemporaryDirectory() as scratch, closing(_Site(Path(scratch))) as site:
        site.set_up(rules)
        calibration = site.plan("calibrate", "--runs", runs)
        _print_rates(calibration)
        mixes, checks = list(calibration["mixes"]), list(calibration["checks"])
        made = len(mixes)
        studies = {}
        for flows in 10, _PLOTTED_FLOWS, 1000:
            options = "--concurrent", flows, *(["--plots", plots] * (flows == _PLOTTED_FLOWS))
            studies[f"heavy-tailed, {flows:,} flows at once"] = _both_kinds(site, *options)
        for name, whole in captures.items():
            capture, label = Path(scratch) / "start", _CAPTURE + name
            with whole.open("rb") as source:
                capture.write_bytes(source.read(_CAPTURE_BYTES))
            forecast = site.plan("--cores", 1, "-r", capture)
            rate = forecast["measured"]["packetsPerSecond"]
            mixes.append({**forecast, "name": label, "measured": rate})
            studies[label] = _both_kinds(site, "-r", capture)
            checks += [{**check, "name": label} for check in studies[label][0]["checks"]]
    _print_errors(mixes)
    _print_checks(checks)
    _print_studies(studies)
    print(f"\nthe plots are in {plots}")
    if site.was_busy:
        print("warning: the machine was busy, so these figures mean little", file=sys.stderr)
    for index, model in enumerate(each["model"] for each in mixes[0]["predictions"]):
        for kind, some in ("made mixes", mixes[:made]), ("captures", mixes[made:]):
            if errors := [mix["predictions"][index]["error"] for mix in some]:
                yield _row(f"planner's error, {model} model, {kind}", errors, _MODEL_AIM)
    yield _row("simulation's error on 2 workers", counted_errors(checks), _SIMULATION_AIM)


def counted_errors(checks: list[Json]) -> list[float]:
    """A simulation is given the CPU time on one worker, so that run tests nothing."""
    return [check["error"] for check in checks if check["workers"] > 1]


def _both_kinds(site: _Site, *options: object) -> tuple[Json, Json]:
    return site.plan("scale-out", *options), site.plan("scale-out", "--cards", *options)


def _row(name: str, errors: list[float], aim: float) -> Row:
    sizes = [abs(error) for error in errors]
    result = f"mean {statistics.mean(sizes):.1%}, worst {max(sizes):.1%}"
    note = f"{sum(size < aim for size in sizes)} of {len(sizes)} within it"
    return Row(name, "", result, None, note, f"{aim:.0%}", max(sizes) < aim)


def _print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def _thousands(rate: float) -> str:
    return f"{rate / 1000:,.0f}"


def _print_rates(calibration: Json) -> None:
    heading = "`types`: TCP SYN, kpkt/s", "later TCP", "first UDP", "later UDP"
    rates = [_thousands(calibration["rates"][name]) for name in _TYPES]
    units = "Message", "Conversation", "Job"
    row = (
        *rates,
        f"{calibration['nanosPerByte']:.2f}",
        *(f"{calibration[f'nanosPer{unit}']:,.0f}" for unit in units),
        f"{calibration['nanosPerDecodedByte']:.2f}",
        f"{calibration['sharing']:.2f}{_TIMES}",
    )
    priced = "`bytes`: ns a byte", "`messages`: ns a message", "a conversation", "a job"
    _print_table([*heading, *priced, "a decoded byte", "sharing, of downloads"], [row])


def _print_errors(mixes: list[Json]) -> None:
    heading = "mix", "the four shares, %", "payload, bytes a packet", "measured, kpkt/s"
    rows = (
        [
            mix["name"],
            ", ".join(f"{100 * mix['shares'][name]:.0f}" for name in _TYPES),
            f"{mix['payloadBytesPerPacket']:.0f}",
            _thousands(mix["measured"]),
            *(f"{each['error']:+.0%}" for each in mix["predictions"]),
        ]
        for mix in mixes
    )
    _print_table([*heading, *(f"`{each['model']}`" for each in mixes[0]["predictions"])], rows)


def _print_checks(checks: list[Json]) -> None:
    rows: dict[str, list[str]] = {}
    for check in checks:
        rates = _thousands(check["measured"]), _thousands(check["simulated"])
        rows.setdefault(check["name"], [check["name"]]).extend([*rates, f"{check['error']:+.0%}"])
    heading = ["traffic"]
    for workers in sorted({check["workers"] for check in checks}):
        heading += [f"engine on {workers}, kpkt/s", "simulated", "error"]
    _print_table(heading, rows.values())


def _print_studies(studies: dict[str, tuple[Json, Json]]) -> None:
    heading = "simulated", "gain on cores", "on cards", "on cards: hash, round robin, least loaded"
    rows = []
    for name, (cores, cards) in studies.items():
        spread = next(each for each in cards["series"] if each["strategy"] == "spread")
        fifty = next(point for point in spread["points"] if point["size"] == 50)
        gains = (cards["gains"][pinning] for pinning in ("hash", "roundRobin", "leastLoaded"))
        rows.append(
            [
                name,
                *(f"{study['gains']['mean']:.2f}{_TIMES}" for study in (cores, cards)),
                ", ".join(f"{gain:.2f}" for gain in gains),
                *(f"{fifty[size] / 1e6:.1f}" for size in ("reorderBytes", "heldBytes")),
            ]
        )
    _print_table([*heading, "50 cards at 70% load: reorder, MB", "all held, MB"], rows)

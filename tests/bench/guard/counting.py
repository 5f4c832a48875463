"""Counts the instructions of pass-engine's one worker, with those of its start taken off."""

import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from demo.engine import PROGRAM, RunError
from demo.packets import Endpoint, Message, Side, tcp_flow, write_pcap, write_timed_pcap
from tests.bench import fast_patterns
from tests.bench.guard import rules
from tests.bench.traffic import attacks, content, crowd, elephants, patterns, reordered
from tests.bench.traffic.turns import in_turns

BUDGETS = Path(__file__).with_name("budgets.json")
WORKLOADS = "web", "gzip", "backup", "reordered", "patterns", "short", "crowd", "tenth"


class Count(NamedTuple):
    per_packet: int
    # Alerts on planted attacks: fewer instructions must not come from inspecting less.
    planted: int


class _Run(NamedTuple):
    instructions: int
    packets: int
    planted: int


def lack() -> str | None:
    if not shutil.which("valgrind"):
        return "Valgrind is not installed (`scripts/setup valgrind` installs it)"
    # Valgrind shows the program one and the same CPU on all machines that have AVX2.
    if platform.machine() != "x86_64" or " avx2" not in Path("/proc/cpuinfo").read_text():
        return "the budgets of instructions are those of x86-64 with AVX2"
    return None


def budgets() -> dict[str, Count]:
    return {name: Count(**each) for name, each in json.loads(BUDGETS.read_bytes()).items()}


class Counter:
    """Leaves each workload's capture and cachegrind.out in a folder of its name."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._rules = folder, folder / "generated.rules"
        self._rules.write_text(rules.text())
        self._bodies = content.generated(12)
        # This fills the cache, for the CPU that Valgrind shows.
        self._run("nothing")

    def count(self, *workloads: str, options: Sequence[object] = ()) -> dict[str, Count]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            start, *runs = pool.map(lambda name: self._run(name, *options), ("nothing", *workloads))
        return {
            name: Count(round((run.instructions - start.instructions) / run.packets), run.planted)
            for name, run in zip(workloads, runs, strict=True)
        }

    def _write(self, workload: str, pcap: Path) -> None:
        match workload:
            case "nothing":
                write_pcap(pcap, [])
            case "web" | "gzip":
                write_pcap(pcap, elephants.web(self._bodies, 90, compressed=workload == "gzip"))
            case "backup":
                write_pcap(pcap, elephants.backup(self._bodies, 120))
            case "reordered":
                write_pcap(pcap, reordered.downloads(self._bodies, 12))
            case "patterns":
                write_pcap(pcap, patterns.flows(fast_patterns.load(self._rules), 400))
            case "short":
                write_pcap(pcap, in_turns(map(_short_connection, range(3000)), 500))
            case "crowd" | "tenth":
                write_timed_pcap(pcap, crowd.flows(20 if workload == "crowd" else 2))

    def _run(self, workload: str, *options: object) -> _Run:
        (folder := self._folder / workload).mkdir(exist_ok=True)
        pcap, counts, summary = (folder / f for f in ("in.pcap", "cachegrind.out", "summary.json"))
        self._write(workload, pcap)
        command: list[object] = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no"]
        command += [f"--cachegrind-out-file={counts}", PROGRAM, "-r", pcap, "-S", self._rules]
        command += ["-l", folder, "--cache-dir", self._folder / "cache", "-k", "none"]
        command += ["--strict", "--workers", 1, "--summary-json", summary, *options]
        done = subprocess.run(list(map(str, command)), capture_output=True, errors="replace")
        if done.returncode != 0:
            raise RunError(f"Valgrind gave {done.returncode} on {pcap}:\n{done.stderr[-4000:]}")
        said = json.loads(summary.read_bytes())
        planted = (each for each in said["signatures"] if each["sid"] >= rules.FIRST_PLANTED)
        [total] = re.findall(rb"^summary: (\d+)", counts.read_bytes(), re.MULTILINE)
        return _Run(int(total), said["packets"], sum(each["alerts"] for each in planted))


def _short_connection(number: int) -> Iterator[bytes]:
    client = Endpoint(Endpoint.parse("10.0.0.1").address + number, 40_000)
    port = (80, 443, 22, 25)[number % 4]
    server = Endpoint(Endpoint.parse("198.18.0.1").address + number % 99, port)
    answer = number.to_bytes(6) if number % 1000 else attacks.IN_STREAMS[0]
    messages = [Message(Side.CLIENT, number.to_bytes(6, "little")), Message(Side.SERVER, answer)]
    return tcp_flow(client, server, messages)

"""Speed per core against Suricata, as the shared `race` tool measures it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from demo.engine import PROGRAM, RunError
from tests import shared
from tests.bench.table import Row


def measure(name: str, pcap: Path, rules: Path, runs: int) -> Row:
    command: list[str | Path] = [sys.executable, shared.TOOLS / "race", "--runs", str(runs)]
    command += ["--engine", shlex.quote(str(PROGRAM)), "--workload", pcap, "--rules", rules]
    done = subprocess.run(command, capture_output=True, text=True)
    print(done.stdout, file=sys.stderr)

    def figures(pattern: str) -> tuple[str, ...]:
        if not (found := re.search(pattern, done.stdout, re.MULTILINE)):
            raise RunError(f"the race on {pcap} gave no result:\n{done.stderr}")
        return found.groups()

    theirs, ours = (figures(rf"^{side} +\S+ +(\S+)")[0] for side in ("suricata", "engine"))
    precision, recall = figures(r"precision (\S+), recall (\S+)")
    ratio = float(figures(r"^ratio by cpu time: (\S+)")[0])
    note = f"precision {precision}, recall {recall}" + (": TOO LOW" if done.returncode else "")
    return Row(f"{name}, Gbit per CPU-second", f"Suricata {theirs}", ours, ratio, note)

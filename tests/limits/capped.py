"""Runs a program under a cap on memory and CPU time, so that a limit that fails ends the run."""

import itertools
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path

from demo.engine import PROGRAM, Json, Run, read_alerts
from demo.packets import write_pcap
from tests.command_line import write

MEMORY = 1 << 30
# Far more than any run needs, also of a debug build.
CPU_SECONDS = 60
# For a run that waits, and so uses no CPU time.
PATIENCE = 900


def capped(*words: object) -> Run:
    caps = "prlimit", f"--as={MEMORY}", f"--cpu={CPU_SECONDS}", "--core=0"
    done = subprocess.run(
        [*caps, *map(str, words)], capture_output=True, errors="replace", timeout=PATIENCE
    )
    assert done.returncode >= 0, f"ended by signal {-done.returncode}: {done.stderr[-2000:]}"
    return Run(done.returncode, done.stdout, done.stderr, alerts=[], summary={})


def settings(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def count(run: Run, counter: str) -> int:
    return int((run.summary["not_inspected"] | run.summary["dropped"]).get(counter, 0))


def tenant(number: int, **members: object) -> Json:
    """Of a document of tables. It has the /24 of its number within 10.0.0.0/8."""
    scope = [{"prefix": f"10.{number >> 8}.{number & 255}.0/24"}]
    return {"id": number, "generation": 1, "name": f"t{number}", "scope": scope, **members}


def tables(*tenants: Json, chain: Iterable[Json] = ({"function": "ids"},), **entry: object) -> Json:
    entries = [
        {"fid": it["id"], "priority": 1, "tenant": it["id"], "chain": list(chain), **entry}
        for it in tenants
    ]
    return {"format": 1, "tenants": list(tenants), "entries": entries}


class Bench:
    """The engine on captures, with each run's files in a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self.cache = folder / "cache"
        self._folders = (folder / f"run-{number}" for number in itertools.count(1))

    def prepare(
        self,
        capture: Iterable[bytes] | bytes,
        rules: str,
        tables: Json | None = None,
        **rule_sets: str,
    ) -> tuple[Path, list[object]]:
        """Writes the input, and returns its folder and the command."""
        folder = next(self._folders)
        command: list[object] = [PROGRAM, "-S", write(folder / "shared.rules", rules + "\n")]
        if isinstance(capture, bytes):
            write(folder / "capture", capture)
        else:
            write_pcap(folder / "capture", capture)
        command += ["-r", folder / "capture", "-l", folder, "--workers", 1]
        command += ["--cache-dir", self.cache]
        command += ["--summary-json", folder / "summary.json"]
        if tables:
            command += ["--tables", write(folder / "tables.json", json.dumps(tables))]
        for name, text in rule_sets.items():
            command += ["--rule-set", f"{name}={write(folder / f'{name}.rules', text)}"]
        return folder, command

    def attempt(
        self,
        capture: Iterable[bytes] | bytes,
        rules: str,
        *options: object,
        tables: Json | None = None,
        **rule_sets: str,
    ) -> Run:
        folder, command = self.prepare(capture, rules, tables, **rule_sets)
        done, eve, summary = (
            capped(*command, *options),
            folder / "eve.json",
            folder / "summary.json",
        )
        alerts = read_alerts(eve) if eve.exists() else []
        said = json.loads(summary.read_bytes() or b"{}") if summary.exists() else {}
        return Run(done.status, done.stdout, done.stderr, alerts, said)

    def inspect(
        self,
        capture: Iterable[bytes] | bytes,
        rules: str,
        *options: object,
        tables: Json | None = None,
        **rule_sets: str,
    ) -> Run:
        run = self.attempt(capture, rules, *options, tables=tables, **rule_sets).checked()
        assert run.summary["rules"]["rejected"] == 0, run.stderr
        return run

"""Runs pass-engine and reads what it wrote."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
BUILD = REPOSITORY / "build"
PROGRAM = Path(os.environ.get("PASS_ENGINE", BUILD / "bin/pass-engine")).absolute()
CACHE = Path(os.environ.get("PASS_CACHE_DIR", BUILD / "cache"))

Json = dict[str, Any]


class RunError(Exception):
    """A program could not be started, or failed."""


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str
    alerts: list[Json]
    summary: Json

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def sids(self) -> list[int]:
        """In the order of eve.json."""
        return [event["alert"]["signature_id"] for event in self.alerts]

    def checked(self) -> "Run":
        if self.status != 0:
            raise RunError(f"pass-engine exited with {self.status}:\n{self.output[-4000:]}")
        return self


def read_alerts(eve: Path) -> list[Json]:
    with eve.open("rb") as lines:
        return [event for event in map(json.loads, lines) if event["event_type"] == "alert"]


def run(*arguments: object, stdin: bytes = b"") -> Run:
    """Runs the engine with exactly these arguments."""
    command = [str(word) for word in (PROGRAM, *arguments)]
    environment = {"PASS_CACHE_DIR": str(BUILD / "cache"), **os.environ}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise RunError(f"cannot run {PROGRAM}: {error.strerror}; try `make build`") from error
    stdout, stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    return Run(done.returncode, stdout, stderr, alerts=[], summary={})


def inspect(pcap: Path | str, rules: Path, logs: Path, *options: object, stdin: bytes = b"") -> Run:
    """Runs the engine on a capture, and collects the alerts and the summary from `logs`."""
    eve, summary = logs / "eve.json", logs / "summary.json"
    logs.mkdir(parents=True, exist_ok=True)
    for stale in eve, summary:
        stale.unlink(missing_ok=True)
    done = run(
        "-r", pcap, "-S", rules, "-l", logs, "--summary-json", summary, *options, stdin=stdin
    )
    return Run(
        done.status,
        done.stdout,
        done.stderr,
        alerts=read_alerts(eve) if eve.exists() else [],
        summary=json.loads(summary.read_bytes()) if summary.exists() else {},
    )

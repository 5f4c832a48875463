"""PASS on the lab's device: the engine alone, or under the agent."""

import json
import os
import socket
import subprocess
from pathlib import Path
from typing import Any

from demo.engine import BUILD, PROGRAM, Json, RunError
from tests.live.lab import Lab
from tests.live.process import PATIENCE, eventually

AGENT = Path(os.environ.get("PASS_AGENT", BUILD / "bin/pass-agent")).absolute()
INLINE = "--inside", "inside", "--outside", "outside"
# Seconds: a large rule set may have to be compiled.
COMPILING = 600


def request(path: Path, op: str, **members: object) -> Json:
    """To an engine's control socket."""
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(PATIENCE)
        control.connect(str(path))
        control.sendall(json.dumps({"op": op, **members}).encode() + b"\n")
        with control.makefile("rb") as replies:
            return dict(json.loads(replies.readline()))


class Device:
    """What the two have in common. It forwards by the time it is made."""

    def __init__(self, lab: Lab, program: Path, *arguments: object) -> None:
        if not program.exists():
            raise RunError(f"{program} is missing: run `make build`")
        self.eve = lab.folder / "logs/eve.json"
        method = ("--set", "capture.method=af-xdp") if lab.xdp else ()
        self.process = lab.device.start(program, "-l", self.eve.parent, *method, *arguments)
        self.process.await_output("ready:", COMPILING)

    def stats(self) -> Json:
        raise NotImplementedError

    def count(self, *path: str) -> int:
        """A counter of `stats`, such as ("dropped", "drop.rule"). One that is not there is zero."""
        value: Any = self.stats()
        for name in path:
            value = value.get(name, {})
        return int(value or 0)

    def await_count(self, *path: str, at_least: int = 1) -> None:
        what = f"{'/'.join(path)} to reach {at_least}"
        try:
            eventually(lambda: self.count(*path) >= at_least, what)
        except RunError as error:
            error.add_note(json.dumps(self.stats()))
            raise

    def events(self, kind: str = "alert") -> list[Json]:
        whole_lines = self.eve.read_bytes().split(b"\n")[:-1] if self.eve.exists() else []
        return [event for event in map(json.loads, whole_lines) if event["event_type"] == kind]

    def await_alert(self, sid: int) -> Json:
        def find() -> Json | None:
            return next((e for e in self.events() if e["alert"]["signature_id"] == sid), None)

        return eventually(find, f"an alert of sid {sid}")


class Engine(Device):
    def __init__(self, lab: Lab, *options: object, ports: tuple[str, ...] = INLINE) -> None:
        self._control = lab.folder / "control.sock"
        self._summary = lab.folder / "logs/summary.json"
        files = "--control", self._control, "--summary-json", self._summary
        super().__init__(lab, PROGRAM, *ports, *files, *options)

    def request(self, op: str, **members: object) -> Json:
        return request(self._control, op, **members)

    def stats(self) -> Json:
        return self.request("stats")

    def summary(self) -> Json:
        """Once it has ended."""
        return dict(json.loads(self._summary.read_bytes()))


class Agent(Device):
    """`policy` is the document, and `rules` the text of the default rule set."""

    def __init__(
        self,
        lab: Lab,
        policy: Json,
        *options: object,
        rules: str | None = None,
        ports: tuple[str, ...] = INLINE,
    ) -> None:
        self._lab = lab
        self._state = lab.folder / "state"
        files = ["--policy", lab.write("policy.yaml", json.dumps(policy)), "--state", self._state]
        if rules is not None:
            files += ["-S", lab.write("local.rules", rules + "\n")]
        super().__init__(lab, AGENT, *ports, *files, "--engine", PROGRAM, "--workers", 2, *options)

    def _ask(self, question: str) -> Json:
        answer = self._lab.device.run(AGENT, question, "--state", self._state, "--json")
        return dict(json.loads(answer))

    def stats(self) -> Json:
        return self._ask("stats")

    def status(self) -> Json:
        return self._ask("status")

    def engine_pid(self) -> int:
        return int(self.status()["engine"]["pid"])

    def try_apply(
        self, policy: Json | None = None, rules: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        if policy is not None:
            self._lab.write("policy.yaml", json.dumps(policy))
        if rules is not None:
            self._lab.write("local.rules", rules + "\n")
        return self._lab.device.attempt(AGENT, "apply", "--state", self._state, patience=COMPILING)

    def apply(self, policy: Json | None = None, rules: str | None = None) -> None:
        done = self.try_apply(policy, rules)
        if done.returncode != 0:
            raise RunError(f"pass-agent apply gave {done.returncode}:\n{done.stdout}{done.stderr}")

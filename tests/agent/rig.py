"""pass-agent over a fake engine, with all its files in one test's folder."""

import contextlib
import getpass
import itertools
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from demo.engine import Json
from tests.command_line import write
from tests.live.device import AGENT, INLINE
from tests.live.process import PATIENCE, Process, eventually, is_running

FAKE = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("fake_engine.py"))])
DLP = "--function", f"dlp={FAKE} function"


def run(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (AGENT, *arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def traces(document: str, flows: list[Json]) -> list[Json]:
    words = [word for flow in flows for word in ("--flow", json.dumps(flow))]
    done = run("trace", "-", *words, input=document)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def denying(*ports: int, **members: object) -> Json:
    """A document with a policy for each port."""
    policies = [
        {
            "name": f"no-{port}",
            "priority": port,
            "match": {"protocol": "tcp", "destinationPorts": port},
            "chain": {"function": "pfw", "action": "deny"},
        }
        for port in ports
    ]
    return {"policies": policies, "default": "allow", **members}


def chaining(*functions: object) -> Json:
    return {"policies": [{"name": "all", "chain": functions}], "default": "allow"}


class Rig:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Longer than a socket's path may be.
        self.state = folder / ("state of the agent " * 6)
        self.policy = folder / "policy.yaml"
        script = f'#!/bin/sh\nexec {FAKE} "$@"\n'
        self.engine = write(folder / "engine", script)
        self.engine.chmod(0o755)
        self._agents: list[Process] = []
        self._numbers = itertools.count(1)

    def close(self) -> None:
        for agent in self._agents:
            agent.close()
        # What a killed agent has left running.
        for record in self.state.glob("run/*.json"):
            pid = json.loads(record.read_text())["pid"]
            with contextlib.suppress(OSError):
                if str(self.folder).encode() in Path(f"/proc/{pid}/environ").read_bytes():
                    os.kill(pid, signal.SIGKILL)
        for agent in self._agents:
            print(agent.output)
            assert "Sanitizer" not in agent.output and "runtime error" not in agent.output

    def write_policy(self, policy: Json | str | None) -> None:
        if policy is not None:
            write(self.policy, policy if isinstance(policy, str) else json.dumps(policy, indent=1))

    def launch(
        self, policy: Json | str | None, *options: object, ports: tuple[str, ...] = INLINE
    ) -> Process:
        self.write_policy(policy)
        return self.spawn("--policy", self.policy.name, *ports, *options)

    def spawn(self, *options: object, before: tuple[str, ...] = ()) -> Process:
        """`before` is what `env` takes ahead of the program."""
        files = "--state", self.state, "--engine", self.engine
        words = *before, AGENT, *files, "--user", getpass.getuser(), *options
        command = ["env", f"FAKE_FOLDER={self.folder}", *map(str, words)]
        self._agents.append(Process(command, self.folder / f"agent-{next(self._numbers)}.out"))
        return self._agents[-1]

    def start(self, policy: Json | str | None, *options: object) -> Process:
        agent = self.launch(policy, *options)
        agent.await_output("ready:")
        return agent

    def ask(self, command: str, *options: str) -> subprocess.CompletedProcess[str]:
        return run(command, "--state", self.state, *options)

    def apply(self, policy: Json | str | None = None) -> Json:
        self.write_policy(policy)
        done = self.ask("apply", "--json")
        reply = dict(json.loads(done.stdout))
        assert (done.returncode, done.stderr) == (0 if reply["ok"] else 1, "")
        return reply

    def status(self) -> Json:
        return dict(json.loads(self.ask("status", "--json").stdout))

    def pid(self, function: str | None = None, other_than: int | None = None) -> int:
        """Of the engine or a function, once it is up and the policy is live."""

        def find() -> int | None:
            status = self.status()
            process = status["functions"][function] if function else status["engine"]
            is_up = status["live"] and process["state"] == "up"
            return process["pid"] if is_up and process["pid"] != other_than else None

        return eventually(find, f"{function or 'the engine'} to be up")

    def send(self, name: str, line: bytes) -> Json:
        """To a socket of the state folder."""
        with contextlib.chdir(self.state), socket.socket(socket.AF_UNIX) as peer:
            peer.settimeout(PATIENCE)
            peer.connect(name)
            peer.sendall(line)
            with peer.makefile("rb") as replies:
                return dict(json.loads(replies.readline()))

    def ask_engine(self, op: str, **members: object) -> Json:
        return self.send("engine.sock", json.dumps({"op": op, **members}).encode() + b"\n")

    def running(self) -> Json:
        """The engine's epoch, tables and rule sets."""
        reply = self.ask_engine("tables")
        reply["tables"]["entries"].sort(key=lambda entry: entry["fid"])
        reply["tables"]["tenants"].sort(key=lambda tenant: tenant["id"])
        return reply

    def fids(self) -> dict[str, int]:
        return {entry["policy"]: entry["fid"] for entry in self.running()["tables"]["entries"]}

    def requests(self, op: str) -> list[Json]:
        lines = (self.folder / "requests").read_text().split("\n")[:-1]
        return [request for request in map(json.loads, lines) if request["op"] == op]

    def fault(self, op: str, do: str) -> None:
        write(self.folder / "fault", json.dumps({"op": op, "do": do}))

    def await_fault(self) -> None:
        eventually(lambda: not (self.folder / "fault").exists(), "the engine to meet its fault")

    def release(self) -> None:
        write(self.folder / "release", "")


def kill(agent: Process) -> None:
    agent.signal(signal.SIGKILL)
    agent.wait()


def await_end(pid: int) -> None:
    eventually(lambda: not is_running(pid), f"pid {pid} to end")

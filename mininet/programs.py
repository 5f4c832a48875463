"""Starts the controller and the devices. They end with the namespaces that they run in."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from api import PORT, Api, Failure, eventually

BUILD = Path(__file__).resolve().parents[1] / "build"
ENGINE, AGENT, CONTROLLER = (
    os.environ.get(f"PASS_{name.upper()}", str(BUILD / f"bin/pass-{name}"))
    for name in ("engine", "agent", "controller")
)
SWITCH = "simple_switch_grpc"
SOUTHBOUND = "127.0.0.1:7443"
FIRST_GRPC_PORT = 9559


def lack_of_bmv2() -> str | None:
    if not shutil.which(SWITCH):
        return f"{SWITCH} is not on the PATH"
    if not (BUILD / "share/pass/p4/pass.json").exists():
        return "p4c is not on the PATH"
    return None


class Programs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def _start(self, name: str, *command: object, **environment: str) -> None:
        with (self._folder / f"{name}.log").open("wb") as log:
            self._running[name] = subprocess.Popen(
                list(map(str, command)),
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _await_ready(self, name: str) -> None:
        def is_ready() -> bool:
            for other, process in self._running.items():
                if process.poll() is not None:
                    raise Failure(f"{other} has ended:\n{self.log_of(other)[-2000:]}")
            return "ready:" in self.log_of(name)

        eventually(is_ready, f"{name} to start")

    def log_of(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")

    def start_controller(self) -> Api:
        data = self._folder / "controller"
        self._start(
            "controller",
            *(CONTROLLER, "--data", data, "--agent", AGENT, "--engine", ENGINE),
            *("--listen", f"127.0.0.1:{PORT}", "--southbound", SOUTHBOUND),
        )
        self._await_ready("controller")
        return Api((data / "operator.token").read_text().strip())

    def start_device(self, name: str, number: int, enrolment: str, on_bmv2: bool) -> None:
        target = ["--inside", f"{name}-in", "--outside", f"{name}-out"]
        if on_bmv2:
            address = f"127.0.0.1:{FIRST_GRPC_PORT + number}"
            self._start(
                f"{name}-switch",
                *(SWITCH, "--no-p4", "--device-id", 1, "-i", f"1@{name}-in"),
                *("-i", f"2@{name}-out", "-i", f"3@{name}-link", *_thrift_port(number)),
                *("--", "--grpc-server-addr", address),
            )
            target = ["--target", "bmv2", "--switch", address, "--link", f"{name}-host"]
        self._start(
            name,
            *(AGENT, "--controller", SOUTHBOUND, "--state", self._folder / name, *target),
            # No connection is older than the device, so it has none to pick up.
            *("--engine", ENGINE, "--set", "inline.grace=0"),
            PASS_ENROL_TOKEN=enrolment,
            PASS_CACHE_DIR=str(self._folder / "cache"),
        )
        self._await_ready(name)

    def stats_of(self, device: str) -> Any:
        command = [AGENT, "stats", "--state", str(self._folder / device), "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _thrift_port(number: int) -> list[object]:
    """A BMv2 that was built with Thrift wants a port for it, and one without refuses the option."""
    usage = subprocess.run([SWITCH, "--help"], capture_output=True, text=True, check=False).stdout
    return ["--thrift-port", 9090 + number] if "--thrift-port" in usage else []

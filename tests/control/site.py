"""Controllers and an enrolled agent. They talk on the loopback of the lab's device."""

import os
import shutil
import signal
from pathlib import Path

from demo.engine import BUILD, PROGRAM, Json, RunError
from tests.control.api import WAIT, Api
from tests.live import traffic
from tests.live.device import AGENT, COMPILING, INLINE, Agent, Device
from tests.live.lab import Lab
from tests.live.process import eventually, is_running

CONTROLLER = Path(os.environ.get("PASS_CONTROLLER", BUILD / "bin/pass-controller")).absolute()
PASSCTL = CONTROLLER.with_name("passctl")
DLP = AGENT.with_name("pass-dlp")
DEVICE = "edge"


def kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not is_running(pid), f"process {pid} to end")


class Controller:
    """Replicas differ in `number`, and share a `database`. `before` is a program that runs it."""

    def __init__(
        self,
        lab: Lab,
        number: int = 0,
        database: str | None = None,
        *options: object,
        before: tuple[object, ...] = (),
    ) -> None:
        if not CONTROLLER.exists():
            raise RunError(f"{CONTROLLER} is missing: run `make build`")
        self.port, self.southbound = 8080 + number, f"127.0.0.1:{7443 + number}"
        self.data = lab.folder / f"controller-{number}"
        self._lab, self._before = lab, before
        self._options = ("--database", database, *options) if database else options
        lab.device.ip("link set lo up")
        self.start()

    def start(self) -> None:
        self.process = self._lab.device.start(
            *self._before,
            *(CONTROLLER, "--data", self.data, "--agent", AGENT, "--engine", PROGRAM),
            *("--listen", f"127.0.0.1:{self.port}", "--southbound", self.southbound),
            *("--rate-limit", 0, *self._options),
        )
        self.process.await_output("ready:", COMPILING)

    def command(self, *options: object) -> str:
        """One that exits by itself."""
        words = CONTROLLER, "--data", self.data, *self._options, *options
        return self._lab.device.run(*words, patience=COMPILING)


class EnrolledAgent(Agent):
    def __init__(self, lab: Lab, *options: object, ports: tuple[str, ...] = INLINE) -> None:
        self._lab, self._state = lab, lab.folder / "state"
        files = "--state", self._state, "--engine", PROGRAM
        Device.__init__(self, lab, AGENT, *ports, *files, "--workers", 2, *options)


class Site:
    """It forwards by the time it is made. `options` are the agent's."""

    def __init__(
        self,
        lab: Lab,
        *options: object,
        replicas: int = 1,
        database: str | None = None,
        ports: tuple[str, ...] = INLINE,
    ) -> None:
        self.lab, self._ports = lab, ports
        self.controllers = [Controller(lab, number, database) for number in range(replicas)]
        self.token = (self.controllers[0].data / "operator.token").read_text().strip()
        self.operator = self.api(self.controllers[0])
        addresses = ",".join(controller.southbound for controller in self.controllers)
        self._options = "--controller", addresses, *options
        self.start_agent("--enrol-token", self.operator.post("/devices", {"name": DEVICE})["token"])
        self.await_live()

    def api(self, controller: Controller) -> Api:
        return Api(self.lab.device, controller.port, self.token)

    def start_agent(self, *options: object) -> None:
        self.agent = EnrolledAgent(self.lab, *self._options, *options, ports=self._ports)

    def device(self) -> Json:
        return dict(self.operator.get(f"/devices/{DEVICE}"))

    def await_live(self) -> None:
        def is_live() -> bool:
            device = self.device()
            return bool(device["connected"] and device["applied"] == device["desired"])

        eventually(is_live, "the device to catch up", COMPILING)

    def add_tenant(self, name: str, address: str) -> Api:
        """Its own routes, with its own admin's token."""
        self.operator.post("/tenants" + WAIT, {"name": name, "scope": [address]})
        made = self.operator.post(f"/tenants/{name}/tokens", {"name": "admin", "role": "admin"})
        return self.operator.under(f"/tenants/{name}", made["token"])

    def passes(self, ends: traffic.Ends, data: bytes = b"hello") -> bool:
        """Sends a datagram, and waits until it has arrived or has been counted as dropped."""

        def dropped() -> int:
            return int(sum(self.agent.stats()["dropped"].values()))

        def fate() -> str | None:
            if traffic.waiting(ends.server) == data:
                return "passed"
            return "dropped" if dropped() > before else None

        before = dropped()
        ends.client.send(data)
        return eventually(fate, "a datagram to arrive or be dropped") == "passed"


def dlp_option(lab: Lab) -> tuple[str, str]:
    # A copy, since the unprivileged user may have no way into this repository.
    return "--function", f"dlp={shutil.copy(DLP, lab.folder)}"

"""An agent with a fake P4 switch in front of its fake engine."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from demo.engine import Json
from protocol.generate.contract import Contract
from tests.agent.fake_switch import P4INFO, FakeSwitch
from tests.agent.site import Site
from tests.command_line import write
from tests.live.process import Process, eventually

CONTRACT = Contract.read(P4INFO.parents[1] / "protocol/contract.toml")
NUMBERS = {outcome.name.lower(): outcome.number for outcome in CONTRACT.enums["outcome"]}
NO_FID, OUTCOMES = 16384, 32


class Switched(Site):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.pipeline = folder / "pipeline"
        self.pipeline.mkdir()
        shutil.copy(P4INFO, self.pipeline)
        write(self.pipeline / "pass.json", "{}")
        # A test's own folder may be too long for a socket's path.
        self._sockets = tempfile.TemporaryDirectory()
        self.use(FakeSwitch(f"unix:{self._sockets.name}/switch"))

    def use(self, switch: FakeSwitch) -> None:
        if hasattr(self, "switch"):
            self.switch.stop()
        self.switch: FakeSwitch = switch
        switch.start()
        where = "--switch", switch.address, "--pipeline", str(self.pipeline)
        self.ports = "--target", "bmv2", "--link", "link", *where

    def close(self) -> None:
        self.switch.answers.set()
        try:
            super().close()
        finally:
            self.switch.stop()
            self._sockets.cleanup()

    def spawn(self, *options: object, before: tuple[str, ...] = ()) -> Process:
        # The leak checker misjudges where a loaded module's thread-local data lies, and crashes.
        return super().spawn(*options, before=(*before, "ASAN_OPTIONS=intercept_tls_get_addr=0"))

    def launch(
        self, policy: Json | str | None, *options: object, ports: tuple[str, ...] = ()
    ) -> Process:
        self.agent = super().launch(policy, *options, ports=ports or self.ports)
        return self.agent

    def enforced(self) -> set[int]:
        """The server ports that the switch denies."""
        rows = self.switch.running()
        return {row["server_port"][0] for row in rows if row["denies"] and "server_port" in row}

    def await_trouble(self, text: str) -> None:
        eventually(lambda: text in self.status().get("trouble", ""), f"the trouble {text!r}")

    def await_in_step(self) -> None:
        def is_in_step() -> bool:
            status = self.status()
            return bool(status.get("live") and status["epoch"] == self.epoch_of_switch())

        eventually(is_in_step, "the switch to run the agent's epoch")

    def epoch_of_switch(self) -> int:
        return int(self.switch.default("device").get("epoch", 0))

    def count(self, fid: int, outcome: str, packets: int) -> None:
        self.switch.count("outcomes", fid * OUTCOMES + NUMBERS[outcome], packets)
        self.switch.count("activity", fid, packets)

    def stats(self) -> Json:
        """With the policies by "tenant/policy"."""
        stats = dict(json.loads(self.ask("stats", "--json").stdout))
        named = {f"{row['tenant'] or ''}/{row['policy']}": row for row in stats["policies"]}
        return stats | {"policies": named}


@pytest.fixture(name="rig")
def switched_fixture(tmp_path: Path) -> Iterator[Switched]:
    rig = Switched(tmp_path)
    yield rig
    rig.close()

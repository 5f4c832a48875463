"""An agent between a fake controller and a fake engine."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from demo.engine import Json
from tests.agent.authority import Authority
from tests.agent.controller import EVERYTHING, Controller, Part, Peer, put
from tests.agent.rig import Rig
from tests.live.device import INLINE
from tests.live.process import Process

ALLOW = put("settings", default="allow")


def tenant(name: str, uid: int, **members: object) -> Part:
    scope = f"10.{uid >> 8}.{uid & 255}.0/24"
    return put("tenant", name=name, uid=uid, **({"scope": scope} | members))


def policy(owner: str | None, name: str, chain: object = "sfw", **members: object) -> Part:
    whose = {"tenant": owner} if owner else {}
    return put("policy", name=name, chain=chain, **whose, **members)


class Site(Rig):
    agent: Process
    ports: tuple[str, ...] = INLINE

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.controller = Controller(Authority(folder / "authority"))
        self.controllers = [self.controller]

    def close(self) -> None:
        for controller in self.controllers:
            controller.close()
        super().close()

    def run(self, *options: object, before: tuple[str, ...] = ()) -> Process:
        addresses = ",".join(controller.address for controller in self.controllers)
        self.agent = self.spawn("--controller", addresses, *self.ports, *options, before=before)
        return self.agent

    def join(self, *parts: Part, options: tuple[object, ...] = ()) -> Peer:
        """Enrols a new agent, and has it apply the parts as revision 1."""
        self.run("--enrol-token", self.controller.token, *options)
        self.controller.enrol()
        peer = self.controller.greet()
        assert peer.change(1, EVERYTHING, ALLOW, *parts) == {}
        return peer

    def tenants(self) -> dict[str, Json]:
        return {each["name"]: each for each in self.running()["tables"]["tenants"]}

    def entries(self) -> dict[str, Json]:
        """By "tenant/policy", without the device's default."""
        tables = self.running()["tables"]
        names = {0: ""} | {each["id"]: each["name"] for each in tables["tenants"]}
        all_ = {f"{names[each['tenant']]}/{each['policy']}": each for each in tables["entries"]}
        return {name: entry for name, entry in all_.items() if name != "/default"}


@pytest.fixture(name="site")
def site_fixture(tmp_path: Path) -> Iterator[Site]:
    site = Site(tmp_path)
    yield site
    site.close()

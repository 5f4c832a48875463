"""The faults of docs/operations.md that lie between a controller and its agent."""

import contextlib
import shutil
import socket
from pathlib import Path

import pytest

from tests.control import postgres
from tests.control.api import WAIT, Refused
from tests.control.pieces import deny, inspect, rule
from tests.control.relay import Relay
from tests.control.site import DEVICE, Controller, Site, kill
from tests.live import traffic
from tests.live.device import INLINE
from tests.live.lab import NEIGHBOUR, SERVER
from tests.live.policies import PATIENT
from tests.live.process import eventually

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
# In a mount namespace of its own, so the disk goes with the controller.
ON_SMALL_DISK = 'mkdir "$0" && mount -t tmpfs -o size=32m,mode=700 tmpfs "$0" && exec "$@"'


class FrailSite(Site):
    """Its controller has a small disk, a clock that can be set, and a relay before it."""

    def __init__(self, lab):
        self.lab, self.clock = lab, lab.folder / "clock"
        self.set_clock("+0")
        disk = "unshare", "--mount", "sh", "-c", ON_SMALL_DISK, lab.folder / "controller-0"
        settings = (
            *(f"LD_PRELOAD={FAKETIME}", f"FAKETIME_TIMESTAMP_FILE={self.clock}"),
            *("FAKETIME_CACHE_DURATION=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"),
            *("FAKETIME_FORCE_MONOTONIC_FIX=0", "NO_FAKE_STAT=1"),
            "PASS_JAVA_OPTIONS=-Dpass.heartbeat-seconds=1",
        )
        controller = Controller(lab, before=(*disk, "env", *settings))
        self.controllers = [controller]
        self.disk = Path(f"/proc/{controller.process.pid}/root{controller.data}")
        self.token = (self.disk / "operator.token").read_text().strip()
        self.operator = self.api(controller)
        self.relay = Relay(lab.device, 7443)
        self._options = "--controller", self.relay.address, *PATIENT
        self._ports = INLINE
        self.start_agent("--enrol-token", self.operator.post("/devices", {"name": DEVICE})["token"])

    def set_clock(self, offset):
        draft = self.clock.with_suffix(".new")
        draft.write_text(offset)
        draft.rename(self.clock)


class Tenant:
    """One whose policies and alerts are followed through a fault."""

    def __init__(self, site, port):
        self.site, self.port, self.raised = site, port, []
        self.api = site.add_tenant("acme", SERVER)
        site.operator.put("/rule-sets/default/content", rule("alert", "alarm", 1))
        self.api.put("/config" + WAIT, {"policies": [inspect(), deny("before", port)]})

    def alarm(self, address=SERVER):
        self.raised.append(20_000 + len(self.raised))
        sender = self.site.lab.client.socket(kind=socket.SOCK_DGRAM)
        sender.sendto(b"alarm", (address, self.raised[-1]))
        eventually(lambda: len(self.site.agent.events()) == len(self.raised), "the alert")

    def await_alerts(self, api=None, ports=None):
        def stored():
            with contextlib.suppress(Refused):
                return sorted(each["dest_port"] for each in (api or self.api).items("/alerts"))

        eventually(lambda: stored() == (ports or self.raised), "each alert to be stored once")

    def denies(self, port):
        ends = traffic.udp(self.site.lab, port)
        with ends.client, ends.server:
            return not self.site.passes(ends)

    def assert_all_works(self):
        """A fault may have left connections that fail once more."""
        port = self.port + len(self.raised)

        def is_accepted():
            with contextlib.suppress(Refused):
                return self.api.put(f"/policies/p{port}{WAIT}", deny(f"p{port}", port))

        eventually(is_accepted, "a change to be accepted")
        assert self.denies(self.port) and self.denies(port) and not self.denies(self.port + 9)
        self.alarm()
        self.await_alerts()


def partition(site, acme):
    site.relay.cut()
    eventually(lambda: not site.device()["connected"], "the controller to notice")
    eventually(lambda: site.agent.status()["controller"]["state"] == "connecting", "the agent")
    with pytest.raises(Refused) as late:
        acme.api.put("/policies/meanwhile?wait=0", deny("meanwhile", acme.port + 8))
    assert late.value.status == 504
    assert acme.denies(acme.port) and not acme.denies(acme.port + 8)
    acme.alarm()
    site.relay.heal()
    site.await_live()
    assert acme.denies(acme.port + 8)


def full_disk(site, acme):
    with contextlib.suppress(OSError), (site.disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 16))
    # The journal may have room left.
    for accepted in range(1000):
        try:
            site.operator.post(
                "/tenants", {"name": f"t{accepted}", "scope": [f"fd09:{accepted}::1"]}
            )
        except Refused as refusal:
            assert refusal.status == 503 and "disk is full" in refusal.problem["detail"]
            break
    assert len(site.operator.items("/tenants")) == 1 + accepted
    assert acme.denies(acme.port)
    acme.alarm()
    site.agent.process.await_output("at the controller, the disk is full")
    (site.disk / "ballast").unlink()


def expired_certificate(site, acme):
    def is_refused():
        return "refuses this device's certificate" in site.agent.status()["controller"]["trouble"]

    def year():
        return int(site.operator.post("/tokens", {"name": "a", "role": "viewer"})["created"][:4])

    before = year()
    site.set_clock("+50y")
    eventually(lambda: year() > before + 40, "the clock to step")
    kill(site.agent.process.pid)
    site.start_agent()
    eventually(is_refused, "the agent to say why")
    assert acme.denies(acme.port)
    acme.alarm()
    kill(site.agent.process.pid)
    site.start_agent("--enrol-token", site.operator.post(f"/devices/{DEVICE}/token", {})["token"])
    # By the agent's clock, the new certificate has not begun.
    site.agent.process.await_output("renewed the device's certificate")


def test_a_device_enforces_through_each_fault_and_nothing_is_lost(lab, port):
    if not FAKETIME:
        pytest.skip("libfaketime is not installed (`scripts/setup lab` installs it)")
    if lab.device.attempt("unshare", "--mount", "true").returncode:
        pytest.skip("cannot make a mount namespace")
    site = FrailSite(lab)
    with contextlib.closing(site.relay):
        acme = Tenant(site, port)
        for fault in partition, full_disk, expired_certificate:
            fault(site, acme)
            acme.assert_all_works()


@pytest.mark.long
def test_a_restart_of_the_database_loses_nothing(lab, port):
    if not (programs := postgres.programs()):
        pytest.skip(postgres.ABSENT)
    site = Site(lab, *PATIENT, database=postgres.start(lab, programs))
    acme = Tenant(site, port)
    postgres.crash(lab)
    with pytest.raises(Refused) as away:
        acme.api.get("/policies")
    assert away.value.status == 503 and acme.denies(port)
    acme.alarm()
    postgres.serve(lab, programs)
    acme.assert_all_works()


@pytest.mark.long
def test_an_agent_that_is_ahead_of_a_restored_controller_follows_it_back(lab, port):
    site = Site(lab, *PATIENT)
    acme, controller = Tenant(site, port), site.controllers[0]
    acme.alarm()
    acme.await_alerts()
    controller.command("--backup", "backup")
    acme.api.put("/policies/lost" + WAIT, deny("lost", port + 8))
    site.add_tenant("lost", NEIGHBOUR).put("/config" + WAIT, {"policies": [inspect()]})
    kill(controller.process.pid)
    acme.alarm()
    acme.alarm(NEIGHBOUR)
    kill(site.agent.process.pid)

    shutil.rmtree(controller.data)
    controller.command("--restore", "backup")
    controller.start()
    site.operator.post("/tenants", {"name": "new", "scope": ["10.3.0.0/24"]})
    site.start_agent()
    site.await_live()
    assert not acme.denies(port + 8)
    acme.await_alerts(ports=acme.raised[:2])
    acme.await_alerts(site.operator.under("/operator"), acme.raised)
    assert site.operator.items("/tenants/new/alerts") == []


@pytest.mark.long
def test_a_new_authority_shuts_each_device_out_until_it_enrols_again(lab, port):
    site = Site(lab, *PATIENT)
    acme, controller = Tenant(site, port), site.controllers[0]
    kill(controller.process.pid)
    assert controller.command("--new-authority").endswith(": 1\n")
    controller.start()
    site.agent.process.await_output("its authority is not the one that enrolled")
    assert site.device()["state"] == "new" and acme.denies(port)
    acme.alarm()
    kill(site.agent.process.pid)
    site.start_agent("--enrol-token", site.operator.post(f"/devices/{DEVICE}/token", {})["token"])
    # No change waits for a device that has yet to enrol.
    site.await_live()
    acme.assert_all_works()

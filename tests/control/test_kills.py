"""kill -9 at random moments, while policies are written and alerts are raised."""

import contextlib
import itertools
import json
import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.control import postgres
from tests.control.api import WAIT
from tests.control.pieces import deny, inspect, rule
from tests.control.site import Site, kill
from tests.live import traffic
from tests.live.lab import SERVER
from tests.live.policies import PATIENT
from tests.live.process import eventually

# Below the ports that the kernel hands out. A policy's port and an alert's are their numbers.
POLICY_PORTS, ALERT_PORTS = range(10_000, 10_900), range(11_000, 32_000)


class Storm:
    """A thread that writes policies, and one that sends traffic."""

    def __init__(self, site, port, may_lose_packets):
        self.site, self.may_lose_packets = site, may_lose_packets
        self.allowed, self.denied = traffic.udp(site.lab, port), traffic.udp(site.lab, port + 1)
        self.accepted, self.rounds = [], 0
        self.is_over = threading.Event()

    def write(self):
        replicas = [self.site.api(each).under("/tenants/acme") for each in self.site.controllers]
        for api, port in zip(itertools.cycle(replicas), itertools.cycle(POLICY_PORTS)):
            if self.is_over.wait(0.05):
                return
            with contextlib.suppress(ConnectionError):
                api.put(f"/policies/p{port}", deny(f"p{port}", port))
                self.accepted.append(port)

    def send(self):
        alarm = self.site.lab.client.socket(kind=socket.SOCK_DGRAM)
        for port in itertools.cycle(ALERT_PORTS):
            if self.is_over.wait(0.01):
                return
            alarm.sendto(b"alarm", (SERVER, port))
            self.denied.client.send(b"denied")
            if not self.may_lose_packets:
                self.allowed.deliver(b"%d" % port)
            self.rounds += 1

    @contextlib.contextmanager
    def raging(self):
        with ThreadPoolExecutor() as pool:
            self._threads = [pool.submit(self.write), pool.submit(self.send)]
            try:
                yield
            finally:
                self.is_over.set()
                for thread in self._threads:
                    thread.result()

    def await_more(self, rounds, policies=0):
        goal = self.rounds + rounds, len(self.accepted) + policies

        def has_come():
            has_failed = any(thread.done() for thread in self._threads)
            return has_failed or (self.rounds >= goal[0] and len(self.accepted) >= goal[1])

        eventually(has_come, "the storm to go on")


def kill_controller(site, storm):
    kill(site.controllers[0].process.pid)
    storm.await_more(rounds=20)
    site.controllers[0].start()


def kill_replica(site, storm):
    """The one that has the agent. The other must take it over before the first is back."""
    connections = site.lab.device.run("ss", "-Htn", "state", "established")
    victim, other = sorted(site.controllers, key=lambda each: each.southbound not in connections)
    kill(victim.process.pid)
    storm.await_more(rounds=20, policies=2)
    site.api(other).put("/tenants/acme/variables" + WAIT, {"HTTP_PORTS": storm.rounds})
    victim.start()


def kill_agent(site, storm):
    kill(site.agent.process.pid)
    storm.await_more(rounds=20, policies=2)
    site.start_agent()


def kill_engine(site, storm):
    pid = site.agent.engine_pid()
    kill(pid)
    eventually(lambda: site.agent.status()["engine"].get("pid") not in (None, 0, pid), "an engine")
    site.operator.put("/tenants/acme/variables" + WAIT, {"HTTP_PORTS": storm.rounds})


def weather(site, acme, port, blow, blows):
    chance = random.Random(f"{blow.__name__} {blows}")
    site.operator.put("/rule-sets/default/content", rule("alert", "alarm", 1))
    acme.put("/config" + WAIT, {"policies": [inspect(), deny("door", port + 1)]})
    earlier = len(site.agent.events())
    storm = Storm(site, port, may_lose_packets=blow is kill_engine)
    storm.allowed.converse()
    with storm.raging():
        for _ in range(blows):
            storm.await_more(rounds=10, policies=2)
            time.sleep(chance.uniform(0, 0.5))
            blow(site, storm)
        storm.await_more(rounds=10, policies=2)
    site.await_live()

    assert traffic.waiting(storm.denied.server) == b""
    assert_enforced(site, acme, set(storm.accepted))
    assert_stored_once(site, acme, earlier, None if storm.may_lose_packets else storm.rounds)


def assert_enforced(site, acme, ports):
    assert {f"p{port}" for port in ports} <= {each["name"] for each in acme.items("/policies")}
    before = site.agent.count("tenants", "acme", "dropped", "drop.policy")
    sender = site.lab.client.socket(kind=socket.SOCK_DGRAM)
    for port in ports:
        sender.sendto(b"denied", (SERVER, port))
    site.agent.await_count(
        "tenants", "acme", "dropped", "drop.policy", at_least=before + len(ports)
    )


def assert_stored_once(site, acme, earlier, sent):
    def tally(alerts):
        return Counter(json.dumps([each["dest_port"], each["timestamp"]]) for each in alerts)

    # Alerts are stored in order, so all are there once a last one is.
    site.lab.client.socket(kind=socket.SOCK_DGRAM).sendto(b"alarm", (SERVER, 9))
    eventually(lambda: acme.get("/alerts?destinationPort=9")["items"], "the last alert")
    logged = tally(site.agent.events()[earlier:])
    assert tally(acme.items("/alerts")) == logged
    assert logged.total() == sent + 1 if sent else logged.total() > 1


SIZES = [pytest.param(1, id="once"), pytest.param(15, id="often", marks=pytest.mark.long)]


@pytest.mark.parametrize("blows", SIZES)
@pytest.mark.parametrize("blow", [kill_controller, kill_agent, kill_engine])
def test_no_policy_is_lost_and_each_alert_is_stored_once(site, acme, port, blow, blows):
    weather(site, acme, port, blow, blows)


@pytest.mark.parametrize("blows", SIZES)
def test_the_agent_fails_over_between_replicas(lab, port, blows):
    if not (programs := postgres.programs()):
        pytest.skip(postgres.ABSENT)
    site = Site(lab, *PATIENT, replicas=2, database=postgres.start(lab, programs))
    weather(site, site.add_tenant("acme", SERVER), port, kill_replica, blows)

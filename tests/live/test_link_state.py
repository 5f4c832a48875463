"""`--link-state`: a port that loses its carrier takes the other down with it."""

import json
import os
import signal

import pytest

from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Host, Lab
from tests.live.policies import ALERT_MARKER, INSPECT_ALL, PATIENT
from tests.live.process import eventually


def start(lab: Lab) -> Agent:
    return Agent(lab, INSPECT_ALL, "--link-state", *PATIENT, rules=ALERT_MARKER)


def await_links(device: Agent, inside: str, outside: str) -> None:
    wanted = {"inside": inside, "outside": outside}
    eventually(lambda: device.status()["links"] == wanted, f"the links to be {wanted}")


def carrier(host: Host) -> tuple[bool, int]:
    """Whether it has one, and how often that has changed."""
    [link] = json.loads(host.run("ip", "-json", "-s", "-s", "link", "show", "eth0"))
    return "LOWER_UP" in link["flags"], link["stats64"]["tx"]["carrier_changes"]


def plug_in(host: Host) -> None:
    host.ip("link set eth0 up", "route add 0.0.0.0/0 dev eth0")


@pytest.mark.xdp("long")
def test_a_lost_link_is_passed_on_and_comes_back_once(lab: Lab) -> None:
    device = start(lab)
    ends, engine = traffic.tcp(lab, 7000), device.engine_pid()
    await_links(device, "up", "up")
    _, changes = carrier(lab.client)

    lab.server.ip("link set eth0 down")
    await_links(device, "down", "held")
    assert carrier(lab.client) == (False, changes + 1)
    plug_in(lab.server)
    await_links(device, "up", "up")
    lab.await_carrier()

    ends.converse()
    assert carrier(lab.client) == (True, changes + 2)
    assert device.engine_pid() == engine


def test_a_held_port_outlasts_agent_and_engine_and_is_let_go(lab: Lab) -> None:
    first = start(lab)
    await_links(first, "up", "up")
    _, changes = carrier(lab.server)
    lab.client.ip("link set eth0 down")
    await_links(first, "held", "down")
    first.process.signal(signal.SIGKILL)
    first.process.wait()

    second = start(lab)
    os.kill(second.engine_pid(), signal.SIGKILL)
    eventually(lambda: second.status()["engine"]["state"] == "down", "the engine to end")
    assert carrier(lab.server) == (False, changes + 1)
    plug_in(lab.client)
    await_links(second, "up", "up")
    eventually(lambda: second.status()["live"], "another engine")
    lab.await_carrier()
    traffic.tcp(lab, 7000).converse()

    lab.client.ip("link set eth0 down")
    await_links(second, "held", "down")
    assert second.process.stop() == 0
    assert carrier(lab.server) == (True, changes + 4)

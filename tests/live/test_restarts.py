"""A restart or an upgrade keeps open connections, however long they stay silent after it."""

import os
import shutil
import signal
from pathlib import Path

from demo.engine import PROGRAM
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.policies import (
    DENY,
    DROP_MARKER,
    IDS,
    MARKER,
    NO_GRACE,
    PATIENT,
    SFW,
    document,
    policy,
)
from tests.live.process import eventually

# An engine that had to guess who opened a connection would take the deny, as the better entry.
INBOUND_ONLY = document(
    policy("no-way-out", DENY, priority=1, match={"direction": "outbound"}),
    policy("in", SFW, IDS),
)
HEADER_BYTES, RECORD_BYTES = 8, 72


def start(lab: Lab, *options: object) -> Agent:
    return Agent(lab, INBOUND_ONLY, *PATIENT, *NO_GRACE, *options, rules=DROP_MARKER)


def roster(lab: Lab) -> Path:
    return lab.folder / "state/cache/connections"


def open_connections(lab: Lab) -> list[traffic.Ends]:
    connections = [traffic.tcp(lab, 7000), traffic.udp(lab, 9000)]
    for ends in connections * 2:
        ends.converse()
    return connections


def assert_alive_and_inspected(device: Agent, connections: list[traffic.Ends]) -> None:
    for ends in connections:
        traffic.Ends(ends.server, ends.client).converse()
        ends.client.sendall(MARKER)
    device.await_count("dropped", "drop.rule", at_least=len(connections))
    assert [traffic.waiting(ends.server) for ends in connections] == [b""] * len(connections)


def test_connections_outlast_a_crash_of_the_engine(lab: Lab) -> None:
    device = start(lab)
    connections = open_connections(lab)
    size = HEADER_BYTES + len(connections) * RECORD_BYTES
    eventually(lambda: roster(lab).exists() and roster(lab).stat().st_size == size, "the roster")

    os.kill(device.engine_pid(), signal.SIGKILL)
    eventually(lambda: (s := device.status())["engine"]["restarts"] and s["live"], "another engine")

    assert_alive_and_inspected(device, connections)


def test_silent_connections_outlast_a_restart_and_then_an_upgrade(lab: Lab) -> None:
    first = start(lab)
    connections = open_connections(lab)
    assert first.process.stop() == 0
    second = start(lab)
    old_engine = second.engine_pid()
    second.process.signal(signal.SIGKILL)
    second.process.wait()

    upgraded = start(lab, "--engine", shutil.copy(PROGRAM, lab.folder))

    eventually(lambda: upgraded.status()["live"], "the new engine")
    assert upgraded.engine_pid() != old_engine
    assert_alive_and_inspected(upgraded, connections)


def test_a_damaged_roster_is_reported_and_passed_over(lab: Lab) -> None:
    first = start(lab)
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    assert first.process.stop() == 0
    roster(lab).write_bytes(roster(lab).read_bytes()[:-1])

    second = start(lab)

    second.process.await_output("connections: it ends within a record")
    ends.client.sendall(b"unknown")
    second.await_count("dropped", "drop.policy")
    traffic.tcp(lab, 7001).converse()

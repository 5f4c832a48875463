"""An outside function that fails costs each tenant what its policy says, until it is restarted."""

import os
import shutil
import signal

import pytest

from demo.engine import BUILD
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import NEIGHBOUR, SERVER, Lab
from tests.live.policies import PATIENT, document, policy, tenant
from tests.live.process import eventually, is_running

pytestmark = pytest.mark.xdp("long")

CARD = b"card 4111 1111 1111 1111 ends"
SENT = 5


@pytest.fixture
def device(lab: Lab) -> Agent:
    # A copy, since the unprivileged user may have no way into this repository.
    program = shutil.copy(BUILD / "bin/pass-dlp", lab.folder)
    tenants = [
        tenant(name, f"{address}/32", policy("cards", {"function": "dlp"}, onFailure=name))
        for name, address in (("open", SERVER), ("closed", NEIGHBOUR))
    ]
    return Agent(lab, document(tenants=tenants), "--function", f"dlp={program}", *PATIENT)


def running_function(device: Agent, other_than: int = 0) -> int:
    def pid() -> int | None:
        function = device.stats()["functions"].get("dlp", {})
        is_new = function.get("state") == "up" and function["pid"] != other_than
        return function["pid"] if is_new else None

    return eventually(pid, "the function to be up")


def test_a_card_number_is_stopped_across_segments(lab: Lab, device: Agent) -> None:
    running_function(device)
    ends = traffic.tcp(lab, 7000)
    ends.deliver(CARD.replace(b"4", b"5"))
    ends.deliver(CARD[:12])
    ends.client.sendall(CARD[12:])
    device.await_count("tenants", "open", "dropped", "drop.function")
    assert traffic.waiting(ends.server) == b""


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_failed_function_is_open_for_one_tenant_and_closed_for_another(
    lab: Lab, device: Agent, blow: int
) -> None:
    failed = running_function(device)
    opened, closed = traffic.udp(lab, 9000, SERVER), traffic.udp(lab, 9000, NEIGHBOUR)
    opened.converse()
    closed.converse()

    # The agent is held, or it would restart the function before a packet had missed it.
    device.process.signal(signal.SIGSTOP)
    os.kill(failed, blow)
    for _ in range(SENT):
        closed.client.send(b"harmless")
    for _ in range(SENT):
        opened.deliver(CARD)
    device.process.signal(signal.SIGCONT)

    device.await_count("tenants", "closed", "dropped", "drop.function_down", at_least=SENT)
    tenants = device.stats()["tenants"]
    assert tenants["closed"]["dropped"] == {"drop.function_down": SENT}
    assert tenants["open"]["not_inspected"] == {"open.function_down": SENT}
    assert (tenants["open"]["dropped"], tenants["closed"]["not_inspected"]) == ({}, {})

    running_function(device, other_than=failed)
    assert not is_running(failed)
    assert device.count("functions", "dlp", "restarts") == 1
    closed.deliver(b"the first to arrive")
    opened.client.send(CARD)
    device.await_count("tenants", "open", "dropped", "drop.function")
    assert traffic.waiting(opened.server) == b""

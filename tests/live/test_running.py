"""The device as a service: privileges, signals, idleness, links and crashes."""

import json
import os
import pwd
import random
import signal
import time

import pytest

from demo.engine import PROGRAM
from tests.live import traffic
from tests.live.conftest import with_and_without_offloads
from tests.live.device import Agent, Engine
from tests.live.lab import SERVER, Lab
from tests.live.policies import (
    ALERT_MARKER,
    DENY,
    DROP_MARKER,
    IDS,
    INSPECT_ALL,
    MARKER,
    PATIENT,
    SFW,
    document,
    policy,
    to_port,
)
from tests.live.process import cpu_seconds, eventually, is_running, thread_statuses

pytestmark = pytest.mark.xdp("long")

GUARDED = document(
    policy("no-9001", DENY, priority=1, match=to_port("udp", 9001)), policy("rest", SFW, IDS)
)


def engine_alone(lab: Lab) -> Engine:
    return Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), "--workers", 2, *PATIENT)


@with_and_without_offloads
def test_iperf3_runs_both_ways_and_no_frame_is_refused(lab: Lab) -> None:
    lab.start_iperf3()
    device = engine_alone(lab)
    command = "iperf3", "--client", SERVER, "--bidir", "--parallel", 2, "--bytes", "50M", "--json"
    totals = json.loads(lab.client.run(*command))["end"]
    assert totals["sum_received"]["bytes"] and totals["sum_received_bidir_reverse"]["bytes"]
    assert set(device.stats()["dropped"]) <= {"drop.ring", "drop.overload"}


def test_a_copy_arrives_intact_with_offloads_left_on(lab: Lab) -> None:
    content = random.Random(1).randbytes(20 << 20)
    lab.write("www/large", content)
    lab.start_nginx()
    device = engine_alone(lab)
    assert lab.curl(f"http://{SERVER}/large", "--output", "copy").returncode == 0
    assert (lab.folder / "copy").read_bytes() == content
    assert device.count("dropped", "drop.send") == 0


@pytest.mark.xdp("always")
def test_root_is_dropped_on_every_thread(lab: Lab) -> None:
    device = Agent(lab, INSPECT_ALL, rules=ALERT_MARKER)
    traffic.udp(lab, 9000).converse()
    nobody = pwd.getpwnam("nobody")
    threads = thread_statuses(device.engine_pid())
    assert len(threads) >= 2
    for status in threads:
        assert status["Uid"].split() == [str(nobody.pw_uid)] * 4
        assert status["Gid"].split() == [str(nobody.pw_gid)] * 4
        assert (status["Groups"], int(status["CapPrm"], 16), status["NoNewPrivs"]) == ("", 0, "1")


@pytest.mark.xdp("always")
def test_sigterm_drains_what_has_been_received(lab: Lab) -> None:
    device = engine_alone(lab)
    ends = traffic.udp(lab, 9000)
    ends.converse()
    device.process.signal(signal.SIGSTOP)
    sent = [b"%d %s" % (number, MARKER) for number in range(1000)]
    for datagram in sent:
        ends.client.send(datagram)
    device.process.signal(signal.SIGTERM)
    device.process.signal(signal.SIGCONT)

    assert device.process.wait() == 0
    assert [traffic.waiting(ends.server) for _ in sent] == sent
    assert len(device.events()) == device.summary()["alerts"] == len(sent)


@pytest.mark.parametrize("supervised", [False, True], ids=["engine", "agent"])
def test_sighup_reopens_the_log(lab: Lab, supervised: bool) -> None:
    device = (
        Agent(lab, INSPECT_ALL, *PATIENT, rules=ALERT_MARKER) if supervised else engine_alone(lab)
    )
    traffic.udp(lab, 9000).deliver(MARKER)
    device.await_alert(1)
    rotated = device.eve.rename(device.eve.with_suffix(".1"))
    device.process.signal(signal.SIGHUP)
    eventually(device.eve.exists, "a new log")
    traffic.udp(lab, 9001).deliver(MARKER)
    assert device.await_alert(1)["dest_port"] == 9001
    assert json.loads(rotated.read_text())["dest_port"] == 9000


def cpu_in_two_seconds(*pids: int) -> float:
    """A busy machine can only make it less."""
    before = sum(map(cpu_seconds, pids))
    time.sleep(2)
    return sum(map(cpu_seconds, pids)) - before


def test_an_idle_device_uses_almost_no_cpu_even_with_a_link_down(lab: Lab) -> None:
    device = Agent(lab, INSPECT_ALL, *PATIENT, rules=ALERT_MARKER)
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    pids = device.process.pid, device.engine_pid()
    assert cpu_in_two_seconds(*pids) <= 0.05

    lab.device.ip("link set inside down")
    ends.client.sendall(b"late")
    device.await_count("dropped", "drop.send")
    assert cpu_in_two_seconds(*pids) <= 0.05
    lab.device.ip("link set inside up")
    assert ends.server.recv(100) == b"late"


@pytest.mark.parametrize(
    "setting, ports, complaint",
    [
        ("up", ("inside", "nowhere"), 'there is no interface "nowhere"'),
        ("up", ("inside", "inside"), "are both inside"),
        ("down", ("inside", "outside"), "run `ip link set inside up`"),
        ("mtu 1400", ("inside", "outside"), "run `ip link set inside mtu 1500`"),
    ],
)
def test_unfit_ports_are_refused(
    lab: Lab, setting: str, ports: tuple[str, str], complaint: str
) -> None:
    lab.device.ip(f"link set inside {setting}")
    rules = lab.write("local.rules", ALERT_MARKER)
    done = lab.device.attempt(PROGRAM, "--inside", ports[0], "--outside", ports[1], "-S", rules)
    assert done.returncode != 0 and complaint in done.stderr


def assert_enforcing_once(lab: Lab, device: Agent) -> None:
    denied, attacked, allowed = (traffic.udp(lab, port) for port in (9001, 9002, 9003))
    denied.client.send(b"hello")
    attacked.client.send(MARKER)
    # A second engine would forward each of these again.
    for number in range(20):
        allowed.deliver(b"%d" % number)
    device.await_count("dropped", "drop.policy")
    device.await_count("dropped", "drop.rule")
    assert [traffic.waiting(ends.server) for ends in (denied, attacked, allowed)] == [b""] * 3


@pytest.mark.xdp("always")
def test_a_killed_engine_comes_back_with_the_last_policy(lab: Lab) -> None:
    device = Agent(lab, INSPECT_ALL, *PATIENT, rules=DROP_MARKER)
    device.apply(GUARDED)
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    # What is on disk has not been applied, and must not be.
    lab.write("policy.yaml", json.dumps(document(default="deny")))
    killed = device.engine_pid()
    os.kill(killed, signal.SIGKILL)
    eventually(lambda: not is_running(killed), "the engine to end")

    ends.converse()
    assert device.engine_pid() != killed
    assert_enforcing_once(lab, device)


def test_a_killed_agent_can_be_started_again(lab: Lab) -> None:
    first = Agent(lab, GUARDED, *PATIENT, rules=DROP_MARKER)
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    first.process.signal(signal.SIGKILL)
    first.process.wait()

    second = Agent(lab, GUARDED, *PATIENT, rules=DROP_MARKER)
    ends.converse()
    assert_enforcing_once(lab, second)
    engine = second.engine_pid()
    assert second.process.stop() == 0
    assert not is_running(engine)

"""A whole device on the simulated card: agent, engine and RTL, between two real hosts."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.engine import PROGRAM, REPOSITORY
from tests.control.api import WAIT
from tests.control.site import CONTROLLER, PASSCTL, Site
from tests.fpga.card import simulator
from tests.live import applications, pinholes, traffic
from tests.live.device import AGENT, COMPILING, Agent
from tests.live.lab import SERVER, SERVER6
from tests.live.policies import DENY, IDS, MARKER, NO_GRACE, PATIENT, SFW, document, policy, to_port
from tests.live.process import eventually
from tests.p4.switch import LINK_MTU, cable
from tests.p4.test_device import RULES, counts_of


@pytest.fixture
def flags(lab):
    lab.set_offloads(False)
    cable(lab.device, "function", "link", LINK_MTU)
    card = lab.device.start(simulator(), lab.folder / "card", "inside", "outside", "function")
    card.await_output("ready:")
    return "--target", "opennic", "--link", "link", "--card", str(lab.folder / "card")


def start(lab, flags, *policies):
    return Agent(lab, document(*policies), *PATIENT, *NO_GRACE, rules=RULES, ports=flags)


def test_downloads_are_whole_and_attacks_are_dropped_and_rejected(lab, flags):
    device = start(lab, flags, policy("all", SFW, IDS))
    content = random.Random(1).randbytes(200_000)
    lab.write("www/large", content)
    lab.start_nginx()
    for address in (SERVER, f"[{SERVER6}]"):
        assert lab.curl(f"http://{address}/large", "--output", "copy").returncode == 0
        assert (lab.folder / "copy").read_bytes() == content
    assert lab.curl(f"http://{SERVER}/s%65cret").returncode == 56
    ends = traffic.udp(lab, 9000)
    ends.client.send(MARKER)
    # Fragments are the host's, and so is their flow from then on.
    ends = traffic.udp(lab, 9001)
    for length in 100, 4000, 100:
        ends.deliver(b"x" * length)
    assert [device.await_alert(sid)["alert"]["action"] for sid in (1, 2)] == ["blocked"] * 2
    assert "runt" not in next(lab.folder.glob("*-bench.out")).read_text()
    assert "cret" not in (lab.folder / "access.log").read_text()
    # The hosts' multicast reports may meet the card before its first tables.
    assert device.stats()["not_inspected"].keys() <= {"link.other_epoch"}


def test_the_card_goes_on_without_its_agent_and_keeps_its_flows_for_the_next(lab, flags):
    policies = policy("shut", DENY, priority=1, match=to_port("udp", 23)), policy("rest", SFW)
    device = start(lab, flags, *policies)
    talk, shut = traffic.tcp(lab, 9000), traffic.udp(lab, 23)
    talk.deliver(b"before")
    assert device.process.stop() == 0
    shut.client.send(b"denied")
    talk.deliver(b"meanwhile")
    device = start(lab, flags, *policies)
    talk.deliver(b"after")
    eventually(lambda: counts_of(device, "shut")["dropped"] == {"drop.policy": 1}, "the deny")
    assert not traffic.waiting(shut.server) and counts_of(device, "rest")["dropped"] == {}


def shut_a_port_amid_traffic(lab, device, change):
    talk, shut = traffic.tcp(lab, 9000), traffic.udp(lab, 23)
    shut.deliver()
    with ThreadPoolExecutor() as pool:
        changing = pool.submit(change, policy("shut", DENY, priority=1, match=to_port("udp", 23)))
        while not changing.done():
            talk.converse()
        changing.result()
    for _ in range(50):
        shut.client.send(b"denied")
    talk.converse()
    device.await_count("dropped", "drop.policy", at_least=50)
    assert not traffic.waiting(shut.server) and counts_of(device, "rest")["dropped"] == {}
    # The card itself has denied them.
    assert device.stats()["target"]["to_host"] < 20


def test_a_new_policy_reaches_a_card_that_carries_traffic(lab, flags):
    rest = policy("rest", SFW)
    device = start(lab, flags, rest)
    shut_a_port_amid_traffic(lab, device, lambda new: device.apply(document(new, rest)))


@pytest.mark.long
def test_so_does_one_from_the_api(lab, flags):
    site = Site(lab, *PATIENT, *NO_GRACE, ports=flags)

    def put(new):
        site.operator.put(f"/operator/policies/{new['name']}{WAIT}", new)

    put(policy("rest", SFW))
    shut_a_port_amid_traffic(lab, site.agent, put)


def test_cosim_takes_a_policy_from_the_api_to_a_blocked_request(lab):
    # A checkout of its own.
    for name in "up", "cosim":
        shutil.copy(REPOSITORY / "scripts" / name, lab.write(f"scripts/{name}", "")).chmod(0o755)
    links = {f"build/bin/{it.name}": it for it in (AGENT, PROGRAM, CONTROLLER, PASSCTL)}
    for name, program in (links | {"build/fpga/simulator/bench": simulator()}).items():
        (lab.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (lab.folder / name).symlink_to(program)
    done = lab.device.attempt(lab.folder / "scripts/cosim", patience=COMPILING)
    assert done.returncode == 0, done.stdout + done.stderr
    for said in "hello from the inside", "curl: (56)", "curl: (28)", "drop.policy", "1000001":
        assert said in done.stdout


def test_a_host_is_bypassed_and_an_application_denied(lab, flags):
    applications.check_all(lab, lambda it: start(lab, flags, *it["policies"]))


def test_an_announced_flow_comes_through_its_pinhole(lab, flags):
    pinholes.check(lab, lambda it: Agent(lab, it, *PATIENT, *NO_GRACE, rules=RULES, ports=flags))

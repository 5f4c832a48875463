"""A whole device on the switch: agent, engine and BMv2, between two real hosts."""

import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.packets import Endpoint, Flag
from protocol.generate.frames import inbound
from tests.control.site import kill
from tests.live import applications, pinholes, traffic
from tests.live.device import Agent
from tests.live.lab import CLIENT, NEIGHBOUR, SERVER, SERVER6
from tests.live.policies import (
    DENY,
    DROP_MARKER,
    IDS,
    INSPECT_ALL,
    MARKER,
    NO_GRACE,
    PATIENT,
    SFW,
    document,
    policy,
    tenant,
    to_port,
)
from tests.live.process import eventually
from tests.live.traffic import PHANTOM_CLIENT, PHANTOM_SERVER, Tap, tcp_frame

RULES = f"""{DROP_MARKER}
reject http any any -> any any (msg:"uri"; http.uri; content:"/secret"; sid:2;)"""
PHANTOMS = Endpoint.parse(f"{PHANTOM_CLIENT}:5000"), Endpoint.parse(f"{PHANTOM_SERVER}:80")


def start(lab, switch, policies, *options, rules=RULES):
    return Agent(lab, policies, *PATIENT, *NO_GRACE, *options, rules=rules, ports=switch.flags())


def counts_of(device, name):
    return next(it for it in device.stats()["policies"] if it["policy"] == name)


@pytest.mark.parametrize("target", ["soft", "bmv2"])
def test_wildcards_host_bits_and_the_last_rank_mean_the_same_on_both_targets(lab, request, target):
    match = {"source": "any", "destination": "10.0.1.1/24", "destinationPorts": "0-65535"}
    last = policy("last", SFW, priority=999_999, match=match | {"protocol": "tcp"})
    ports = {"ports": request.getfixturevalue("switch").flags()} if target == "bmv2" else {}
    device = Agent(lab, document(last, default="deny"), *PATIENT, *NO_GRACE, rules="", **ports)
    hosts = "10.0.0.255", "10.0.2.0", "10.0.1.0", "10.0.1.255"
    servers = [Endpoint.parse(f"{host}:{port}") for host in hosts for port in (0, 65535)]
    frames = [tcp_frame(PHANTOMS[0], server, 1, 0, Flag.SYN) for server in servers]
    far = Tap(lab.server)
    Tap(lab.client).send(frames)

    eventually(lambda: set(frames[4:]) <= set(far.frames()), "those within the prefix")
    assert not set(frames[:4]) & set(far.frames())
    eventually(lambda: counts_of(device, "last")["packets"] == 4, "their count")


def test_a_chain_that_ends_in_the_switch_never_touches_the_host(lab, switch):
    policies = document(
        policy("no-telnet", DENY, priority=1, match=to_port("tcp", 23)),
        policy("web", SFW, match=to_port("tcp", 80)),
    )
    device = start(lab, switch, policies)
    content = random.Random(1).randbytes(200_000)
    lab.write("www/large", content)
    lab.start_nginx()
    for address in (SERVER, f"[{SERVER6}]"):
        assert lab.curl(f"http://{address}/large", "--output", "copy").returncode == 0
        assert (lab.folder / "copy").read_bytes() == content
    client, server = PHANTOMS
    Tap(lab.client).send(
        [
            tcp_frame(client, server, 1, 1, Flag.ACK),
            tcp_frame(client, server._replace(port=23), 1, 0, Flag.SYN),
        ]
    )

    eventually(lambda: counts_of(device, "no-telnet")["dropped"] == {"drop.policy": 1}, "the deny")
    web = counts_of(device, "web")
    assert web["dropped"] == {"drop.state": 1} and web["bytes"] > 2 * len(content)
    # The hosts' multicast reports have an extension header, and only they go to the engine.
    assert device.stats()["target"]["to_host"] < 20 < web["packets"]


def test_attacks_are_dropped_and_rejected_with_the_alerts_of_the_soft_target(lab, switch):
    lab.start_nginx()

    def attack(device):
        assert lab.curl(f"http://{SERVER}/").stdout == "hello\n"
        assert lab.curl(f"http://{SERVER}/s%65cret").returncode == 56
        ends = traffic.udp(lab, random.randrange(20000, 30000))
        ends.client.send(MARKER)
        ends.deliver(b"x" * 1472)
        alerts = [device.await_alert(sid) for sid in (1, 2)]
        assert device.process.stop() == 0
        device.eve.unlink()
        return [
            {name: it[name] for name in ("alert", "pass", "src_ip", "dest_ip")} for it in alerts
        ]

    on_switch = attack(start(lab, switch, INSPECT_ALL))
    switch.kill()
    assert attack(Agent(lab, INSPECT_ALL, *PATIENT, rules=RULES)) == on_switch
    assert "secret" not in (lab.folder / "access.log").read_text().replace("%65", "e")


def test_a_link_of_the_manuals_least_mtu_carries_a_full_frame_with_a_tag(lab, switch):
    lab.device.ip(*(f"link set dev {end} mtu {1500 + 72}" for end in ("function", "link")))
    device = start(lab, switch, document(policy("all", IDS, onFailure="open")))
    client, server = inbound(vlans=(5,))
    attack, answer = client.udp(MARKER.ljust(1472)), server.udp(bytes(1472))
    near, far = Tap(lab.client), Tap(lab.server)
    near.send([attack.raw().data])
    device.await_count("dropped", "drop.rule")
    far.send([answer.raw().data])
    near.await_frame(answer.raw().data)
    assert device.stats()["not_inspected"] == {}


def test_a_mirror_alerts_and_drops_nothing(lab, switch):
    device = start(lab, switch, document(policy("watch", IDS | {"mode": "mirror"})))
    traffic.tcp(lab, 9000).deliver(MARKER)
    assert device.await_alert(1)["alert"]["action"] == "allowed"


def test_an_audited_deny_passes_and_is_logged(lab, switch):
    device = start(lab, switch, document(policy("soon", DENY, audit=True, match=to_port("udp", 9))))
    traffic.udp(lab, 9).deliver()
    eventually(lambda: device.events("drop"), "the record")
    assert counts_of(device, "soon")["audited"] == {"drop.policy": 1}


def test_a_fragmented_reply_meets_the_flow_that_the_switch_has_opened(lab, switch):
    start(lab, switch, document(policy("dns", SFW, match=to_port("udp", 53)), default="deny"))
    for address in (SERVER, SERVER6):
        ends = traffic.udp(lab, 53, address)
        for _ in range(2):
            ends.deliver(b"a question")
            ends.server.send(b"answer" * 700)
            assert ends.client.recv(5000) == b"answer" * 700


def test_connections_that_do_not_fit_the_switch_are_tracked_by_the_host(lab, switch):
    policies = document(policy("all", SFW, match={"protocol": "tcp"}))
    device = start(lab, switch, policies, "--set", "target.flows=16")
    connections = [traffic.tcp(lab, 9000 + number) for number in range(40)]
    for ends in connections:
        ends.converse()
    Tap(lab.client).send([tcp_frame(*PHANTOMS, 1, 1, Flag.ACK)])
    device.await_count("dropped", "drop.state")
    assert device.count("target", "to_host") > 24 * 5
    assert device.stats()["dropped"] == {"drop.state": 1}


def test_a_new_tenant_with_an_old_ones_id_inherits_no_connection(lab, switch):
    def only(name):
        return document(tenants=[tenant(name, f"{NEIGHBOUR}/32", policy("all", SFW))])

    device = start(lab, switch, only("acme"))
    ends = traffic.tcp(lab, 9000, NEIGHBOUR)
    ends.converse()
    traffic.await_acknowledgement(ends.server)
    device.apply(document())
    device.apply(only("globex"))
    ends.client.send(b"still there?")
    device.await_count("tenants", "globex", "dropped", "drop.state")
    assert traffic.waiting(ends.server) == b""


def test_policy_changes_during_a_transfer_lose_nothing(lab, switch):
    """Each change moves the transfer to or from the host. Its window is small, so that BMv2's
    queues, which lose what is beyond 64 packets, are not what is tested."""
    chains = [[SFW, IDS], [SFW], [IDS | {"mode": "mirror"}], [IDS], []]

    def version(number):
        failure = ["closed", "open"][number // len(chains) % 2]
        own = policy(f"v{number}", *chains[number % len(chains)], onFailure=failure)
        return document(own, policy("other", DENY, priority=1, match=to_port("tcp", number + 1)))

    device = start(lab, switch, version(0))
    lab.start_iperf3()
    traffic.udp(lab, 9).converse()

    def missing():
        """Each way, what one host has sent and the other has not got."""
        client, server = (
            json.loads(host.run("ip", "-j", "-s", "link", "show", "eth0"))[0]["stats64"]
            for host in (lab.client, lab.server)
        )
        ways = (client, server), (server, client)
        return [sender["tx"]["packets"] - taker["rx"]["packets"] for sender, taker in ways]

    # The hosts may have spoken before the switch had its tables.
    before = missing()
    command = "iperf3", "-c", SERVER, "--json", "--window", "16K", "--bytes", "4M"
    with ThreadPoolExecutor() as pool:
        transfer, changes = pool.submit(lab.client.run, *command, patience=600), 0
        while not transfer.done():
            changes += 1
            device.apply(version(changes))
    assert json.loads(transfer.result())["end"]["sum_sent"]["bytes"] >= 4 << 20
    assert changes >= 2 * len(chains)
    eventually(lambda: all(map(int.__le__, missing(), before)), "every frame to arrive")
    assert device.stats()["dropped"] == {}
    # Those are what passed, or began, while the policy had no ids.
    assert device.stats()["not_inspected"].keys() <= {"stream.unseen_bytes", "stream.resumed_flows"}


def test_while_the_engine_is_away_open_policies_flow_and_closed_ones_stop(lab, switch):
    policies = document(
        policy("open", SFW, IDS, match=to_port("tcp", 9000), onFailure="open"),
        policy("closed", SFW, IDS, match=to_port("tcp", 9001, 9002), onFailure="closed"),
    )
    device = start(lab, switch, policies, "--set", "inline.deadline=2000")
    flowing, stopping = traffic.tcp(lab, 9000), traffic.tcp(lab, 9001)
    stopping.converse()
    # Or it would start another engine at once.
    engine = device.engine_pid()
    device.process.signal(signal.SIGSTOP)
    kill(engine)

    flowing.converse()
    stopping.client.send(b"later")
    traffic.await_retransmission(stopping.client)
    flowing.converse()
    assert traffic.waiting(stopping.server) == b""

    device.process.signal(signal.SIGCONT)
    eventually(lambda: device.status()["engine"].get("pid") not in (None, engine), "a new engine")
    flowing.converse()
    traffic.tcp(lab, 9002).converse()
    flowing.client.send(MARKER)
    device.await_alert(1)
    assert sum(counts_of(device, "open")["not_inspected"].values()) > 0
    assert counts_of(device, "closed")["dropped"]


def test_a_switch_that_restarts_gets_its_tables_back(lab, switch):
    device = start(lab, switch, document(policy("no", DENY, match=to_port("udp", 9))))
    allowed, denied = traffic.udp(lab, 10), traffic.udp(lab, 9)
    allowed.deliver()
    denied.client.send(b"one")
    device.await_count("dropped", "drop.policy")
    switch.kill()
    switch.start()

    def passes():
        allowed.client.send(b"again")
        return traffic.waiting(allowed.server)

    eventually(passes, "the switch to forward")
    denied.client.send(b"two")
    device.await_count("dropped", "drop.policy", at_least=2)
    assert traffic.waiting(denied.server) == b""


def test_connections_outlive_the_agent(lab, switch):
    policies = document(policy("all", SFW, match={"protocol": "tcp", "source": CLIENT}))
    device = start(lab, switch, policies)
    ends = traffic.tcp(lab, 9000)
    kill(device.process.pid)
    ends.converse()
    device = start(lab, switch, policies)
    ends.converse()
    assert device.stats()["dropped"] == {}


def test_a_host_is_bypassed_and_an_application_denied(lab, switch):
    applications.check_all(lab, lambda policies: start(lab, switch, policies))


def test_an_announced_flow_comes_through_its_pinhole(lab, switch):
    pinholes.check(lab, lambda policies: start(lab, switch, policies))

"""A router whose firewall hands packets to the engine, by NFQUEUE."""

import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.engine import PROGRAM
from tests.live import traffic
from tests.live.device import AGENT, Agent, Engine
from tests.live.lab import CLIENT, NEIGHBOUR, SERVER, SERVER6, Lab
from tests.live.numbered import NumberedLoad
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
    tenant,
    to_port,
)
from tests.live.process import eventually, thread_statuses
from tests.live.router import QUEUES, ROUTER, lack_of_queues, route

FORWARD = "FORWARD -j NFQUEUE"
UDP_SEGMENT = 103
NET_ADMIN = f"{1 << 12:016x}"


@pytest.fixture(scope="module", autouse=True)
def queues() -> None:
    if reason := lack_of_queues():
        pytest.skip(reason)


def engine(lab: Lab, *settings: str, rules: str = DROP_MARKER, queues: str = "-q 0") -> Engine:
    options = [word for setting in settings for word in ("--set", setting)]
    path = lab.write("local.rules", rules)
    return Engine(lab, "-S", path, *PATIENT, *NO_GRACE, *options, ports=tuple(queues.split()))


def transfer(ends: traffic.Ends, size: int) -> None:
    data = random.Random(1).randbytes(size)
    with ThreadPoolExecutor() as pool, ends.server.makefile("rb") as received:
        sending = pool.submit(ends.client.sendall, data)
        assert received.read(size) == data
        sending.result()


def is_stopped(pid: int) -> bool:
    return all(thread["State"].startswith("T") for thread in thread_statuses(pid))


def handed_over(lab: Lab) -> int:
    """The id of the only queue's latest packet."""
    return int(lab.device.run("cat", QUEUES).split()[7])


def test_several_queues_pass_each_flow_in_order_and_drop_what_a_rule_names(lab: Lab) -> None:
    route(lab, f"{FORWARD} --queue-balance 0:3")
    device = engine(lab, queues="-q 0 -q1 --queue 1:3")
    load = NumberedLoad(lab)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(load.run)
        try:
            eventually(lambda: load.rounds >= 10 or running.done(), "the load")
        finally:
            load.stop()
        running.result()
    assert device.stats()["dropped"] == {}

    for dropped, address in enumerate((SERVER, SERVER6), 1):
        ends = traffic.tcp(lab, 7000, address)
        transfer(ends, 300_000)
        ends.deliver(MARKER[:5])
        ends.client.sendall(MARKER[5:])
        device.await_count("dropped", "drop.rule", at_least=dropped)
        assert traffic.waiting(ends.server) == b""

    for thread in thread_statuses(device.process.pid):
        assert thread["Uid"].split()[0] != "0"
        assert {thread["CapEff"], thread["CapPrm"]} <= {NET_ADMIN, "0" * 16}
        assert int(thread["CapInh"], 16) == int(thread["CapAmb"], 16) == 0


def test_reject_reaches_both_ends_through_the_queue_even_if_one_is_the_router(lab: Lab) -> None:
    route(lab, FORWARD, "INPUT -j NFQUEUE", "OUTPUT -j NFQUEUE")
    engine(lab, "nfq.inside=inside", rules=DROP_MARKER.replace("drop", "rejectboth"))
    listener = lab.device.socket()
    listener.bind((ROUTER, 22))
    listener.listen()
    to_router = traffic.Ends(traffic.connect(lab, 22, ROUTER), lab.device.own(listener.accept()[0]))
    for ends in traffic.tcp(lab, 7000), traffic.tcp(lab, 7000, SERVER6), to_router:
        ends.converse()
        ends.client.sendall(MARKER)
        for end in ends:
            with pytest.raises(ConnectionResetError):
                end.recv(100)

    datagrams = traffic.udp(lab, 9000)
    datagrams.client.send(MARKER)
    with pytest.raises(OSError, match="No route to host"):
        datagrams.client.recv(100)


def test_large_packets_of_tcp_come_whole_on_request_and_udp_only_as_datagrams(lab: Lab) -> None:
    route(
        lab,
        "FORWARD -p udp --dport 9000 -j NFQUEUE --queue-num 0",
        "FORWARD -j NFQUEUE --queue-num 1",
    )
    at_the_start = 'drop udp any any -> any any (content:"second"; startswith; sid:2;)'
    large = "alert tcp any any -> any any (dsize:>1500; sid:3;)"
    rules = "\n".join([DROP_MARKER, at_the_start, large])
    device = engine(lab, "nfq.gso-queues=1", rules=rules, queues="-q 0:1")
    ends = traffic.tcp(lab, 7000)
    transfer(ends, 300_000)
    device.await_alert(3)
    ends.client.sendall(bytes(5000) + MARKER)
    device.await_count("dropped", "drop.rule")
    assert MARKER not in traffic.waiting(ends.server)

    cut, whole = traffic.udp(lab, 9000), traffic.udp(lab, 9001)
    for client, _ in cut, whole:
        client.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 6)
        client.send(b"first second")
    assert cut.server.recv(100) == b"first "
    device.await_alert(2)
    device.await_count("dropped", "drop.malformed")
    assert traffic.waiting(cut.server) == traffic.waiting(whole.server) == b""


@pytest.mark.parametrize("fail_open", ["no", "yes"])
def test_what_overflows_is_counted_and_what_waits_is_judged_before_the_end(
    lab: Lab, fail_open: str
) -> None:
    route(lab, f"{FORWARD} --queue-bypass")
    device = engine(lab, "nfq.buffer-size=256kb", f"nfq.fail-open={fail_open}")
    ends, sent = traffic.udp(lab, 9000), 900
    ends.converse()
    device.process.signal(signal.SIGSTOP)
    eventually(lambda: is_stopped(device.process.pid), "the engine to stop")
    for _ in range(sent):
        ends.client.send(bytes(1000))
    eventually(lambda: handed_over(lab) == sent + 2, "the kernel to queue them")
    device.process.signal(signal.SIGTERM)
    device.process.signal(signal.SIGCONT)
    assert device.process.wait() == 0

    # With no engine, `--queue-bypass` lets this through.
    ends.client.send(MARKER)
    arrived = sum(1 for _ in iter(lambda: ends.server.recv(2000), MARKER))
    summary = device.summary()
    assert summary["packets"] == sent + 2
    if fail_open == "yes":
        assert (arrived, summary["dropped"]) == (sent, {})
        assert 0 < summary["not_inspected"]["open.overload"] < sent
    else:
        assert 0 < arrived < sent
        assert summary["dropped"] == {"drop.ring": sent - arrived}


def test_a_connection_is_inspected_again_after_some_of_it_has_failed_open(lab: Lab) -> None:
    route(lab, FORWARD)
    device = engine(lab, "nfq.buffer-size=256kb", "nfq.fail-open=yes")
    ends, flood = traffic.tcp(lab, 7000), traffic.udp(lab, 9000)
    ends.converse()
    device.process.signal(signal.SIGSTOP)
    eventually(lambda: is_stopped(device.process.pid), "the engine to stop")
    for _ in range(900):
        flood.client.send(bytes(1000))
    ends.deliver(bytes(1000))
    device.process.signal(signal.SIGCONT)

    def drops_a_marker_in_two_segments() -> bool:
        ends.client.sendall(MARKER[:5])
        time.sleep(0.05)
        ends.client.sendall(MARKER[5:])
        return bool(device.count("dropped", "drop.rule"))

    ends.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    eventually(drops_a_marker_in_two_segments, "a stream rule to match")


def test_repeat_marks_a_packet_for_the_later_rules_and_route_hands_it_on(lab: Lab) -> None:
    route(
        lab,
        "PREROUTING -t mangle -j MARK --set-mark 0x103",
        "FORWARD -m mark ! --mark 0x10/0x10 -j NFQUEUE",
        "FORWARD -m mark ! --mark 0x112 -j DROP",
    )
    first = "-q", 0, "--set", "nfq.mode=route", "--set", "nfq.route-queue=5", *PATIENT
    rules = lab.write("first.rules", DROP_MARKER.replace("the-marker", "other"))
    lab.device.start(PROGRAM, *first, "-S", rules, "-l", "first").await_output("ready:")
    repeat = "nfq.mode=repeat", "nfq.repeat-mark=0x10", "nfq.repeat-mask=0x11"
    second = engine(lab, *repeat, queues="-q 5")
    traffic.tcp(lab, 7000).converse()
    traffic.udp(lab, 9000).client.send(MARKER)
    second.await_count("dropped", "drop.rule")


@pytest.mark.parametrize("inside", ["", "ins+"], ids=["by-scopes", "by-interfaces"])
def test_under_the_agent_each_tenant_has_its_own_policies(lab: Lab, inside: str) -> None:
    route(lab, FORWARD)
    no_ssh = policy("no-ssh", DENY, priority=1, match=to_port("udp", 22))
    tenants = [
        tenant("acme", "10.1.0.0/16", no_ssh, policy("all", SFW, IDS)),
        tenant("other", "10.2.0.0/16", policy("all", SFW)),
    ]
    options = "--set", f"nfq.inside={inside}", *PATIENT, *NO_GRACE
    device = Agent(lab, document(tenants=tenants), *options, rules=DROP_MARKER, ports=("-q", "0"))
    traffic.tcp(lab, 7000, NEIGHBOUR).deliver(MARKER)
    traffic.udp(lab, 22, NEIGHBOUR).converse()
    traffic.udp(lab, 22).client.send(b"denied")
    device.await_count("dropped", "drop.policy")
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    device.apply(document(tenants=tenants[:1]))
    ends.converse()
    ends.server.sendall(MARKER)
    assert device.await_alert(1)["pass"]["tenant"] == "acme"

    # Its address is now in no scope, which only the interfaces can show to be forged.
    forged, heard = (host.socket(kind=socket.SOCK_DGRAM) for host in (lab.server, lab.client))
    forged.bind((NEIGHBOUR, 0))
    heard.bind((CLIENT, 9000))
    forged.sendto(b"hello", (CLIENT, 9000))
    if inside:
        device.await_count("dropped", "drop.spoofed")
    else:
        assert heard.recv(100) == b"hello"


def test_a_connection_outlasts_the_coming_of_the_first_tenant(lab: Lab) -> None:
    route(lab, FORWARD)
    device = Agent(lab, document(policy("all", SFW)), *PATIENT, *NO_GRACE, ports=("-q", "0"))
    ends = traffic.tcp(lab, 7000)
    device.apply(document(policy("all", SFW), tenants=[tenant("other", "10.2.0.0/16")]))
    ends.converse()


def test_capabilities_do_in_place_of_root(lab: Lab) -> None:
    route(lab, FORWARD)
    program = lab.write("pass-engine", PROGRAM.read_bytes())
    program.chmod(0o755)
    (lab.folder / "logs").mkdir()
    (lab.folder / "logs").chmod(0o777)
    nobody = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
    command = program, "-q", 0, "--no-cache", "-l", "logs", "-S", lab.write("a.rules", DROP_MARKER)
    assert "CAP_NET_ADMIN and CAP_NET_RAW" in lab.device.attempt(*nobody, *command).stderr
    granted = [f"--{kind}-caps=+net_admin,+net_raw" for kind in ("inh", "ambient")]
    running = lab.device.start(*nobody, *granted, *command, *PATIENT)
    running.await_output("ready:")
    traffic.udp(lab, 9000).converse()
    assert {thread["CapPrm"] for thread in thread_statuses(running.pid)} == {NET_ADMIN}


def test_a_start_that_cannot_work_says_why(lab: Lab) -> None:
    engine(lab, queues="-q 7")
    for options, cause in (
        ("-q 6:7", "another program has queue 7"),
        ("-q 70000", "from 0 to 65535"),
        ("-q 3:1", "write the lower queue first"),
        ("-q 0 --af-xdp", "cannot be used with"),
        ("-q 0 -i inside", "cannot be used with"),
        ("-q 0 --set nfq.inside=insde", 'there is no interface "insde"'),
        ("-q 0 --set nfq.gso-queues=1", "which no -q names"),
        ("-q 0 --set nfq.mode=route", "needs nfq.route-queue"),
        ("-q 0 --set nfq.mode=route --set nfq.route-queue=0", "come back for ever"),
        ("-q 0 --set nfq.mode=repeat --set nfq.repeat-mask=2", "come back for ever"),
    ):
        run = lab.device.attempt(PROGRAM, *options.split(), "-S", "local.rules", "-l", "second")
        assert run.returncode != 0 and cause in run.stderr, run.stderr
    both = lab.device.attempt(AGENT, "--policy", "none.yaml", "-q", 0, "-i", "inside")
    assert "with -q, leave out" in both.stderr

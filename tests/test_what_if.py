"""`pass-engine --what-if`, with this file in the controller's place (protocol/what-if.md)."""

import gzip
import json
import random
import select
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from demo.engine import PROGRAM
from demo.packets import Endpoint, Message, Side, tcp_flow, udp_frame
from protocol.generate.frames import inbound, link
from tests.agent.rig import run
from tests.command_line import CLIENT, DATAGRAM, MARKER, SERVER, pcap, rule, split_flow, write
from tests.live.process import PATIENCE

DROP = rule(header="drop ip any any -> any any")
DENY = {"function": "pfw", "action": "deny"}
LIMITS = {"cpuSeconds": 30, "memoryBytes": 1 << 30}

pytestmark = pytest.mark.usefixtures("engine")


def tables(*policies, **members):
    named = [{"name": f"p{number}", **policy} for number, policy in enumerate(policies)]
    scope = [str(CLIENT.address), "10.1.0.0/24"]
    tenant = {"name": "acme", "scope": scope, "policies": named, **members}
    return json.loads(
        run("compile", "-", input=json.dumps({"default": "allow", "tenants": [tenant]})).stdout
    )


def converse(job, supply):
    """Returns the last message, or the exit status if there is none."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "--what-if"], **pipes) as engine:
        engine.stdin.write(json.dumps({"listed": 100, "limits": LIMITS, **job}).encode() + b"\n")
        engine.stdin.flush()
        for message in map(json.loads, engine.stdout):
            if "need" not in message:
                return message
            data = supply(message["need"], engine.pid)
            files = [] if data is None else [{"name": "a.rules", "size": len(data)}]
            engine.stdin.write(json.dumps(files).encode() + b"\n" + (data or b""))
            engine.stdin.flush()
    return engine.returncode


def ask(capture, after, before=None, rules=DROP, **options):
    capture = capture if isinstance(capture, bytes) else pcap(capture)
    files = {"capture": capture, "sharedRules": rules.encode()}
    job = {"before": before or tables(), "after": after, **options}
    return converse(job, lambda need, _: files.get(need))


def only_change(*arguments, **options):
    (change,) = ask(*arguments, **options)["result"]["changes"]
    return change


def test_a_flow_is_dropped_from_the_packet_that_completes_a_match():
    change = only_change(split_flow(), tables({"chain": ["sfw", "ids"]}))
    marker = {"gid": 1, "sid": 1, "msg": "marker"}

    assert (change["source"], change["destinationPort"], change["packets"]) == (
        "10.0.0.1",
        7000,
        10,
    )
    assert change["before"] == {"verdict": "allow", "owner": "operator", "policy": "default"}
    assert change["after"] == {
        **{"verdict": "drop", "owner": "tenant", "policy": "p0", "reason": "drop.rule"},
        **{"firstDropped": 6, "droppedPackets": 5, "rule": marker},
    }
    assert (change["alertsGained"], change["alertsLost"]) == ([marker | {"count": 1}], [])


def test_audit_is_a_verdict_of_its_own():
    change = only_change(split_flow(), tables({"chain": "ids", "audit": True}))
    assert (change["after"]["verdict"], change["after"]["rule"]["sid"]) == ("wouldDrop", 1)


def test_a_denied_application_is_named():
    request = Message(Side.CLIENT, b"GET / HTTP/1.1\r\nHost: a.example\r\n\r\n")
    policy = {"chain": [], "applications": [{"host": "a.example", "action": "deny"}]}
    after = only_change(tcp_flow(CLIENT, SERVER, [request]), tables(policy))["after"]
    assert (after["reason"], after["application"]) == ("drop.policy", "http")


def test_an_alert_that_only_the_end_of_the_input_brings_has_its_flow():
    response = Message(Side.SERVER, b"HTTP/1.0 200 OK\r\n\r\nhello")
    frames = list(
        tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, b"GET / HTTP/1.0\r\n\r\n"), response])
    )
    at_the_end = 'alert http any any -> any any (file.data; content:"hello"; endswith; sid:5;)'
    change = only_change(frames[:-3], tables({"chain": "ids"}), rules=at_the_end)
    assert [alert["sid"] for alert in change["alertsGained"]] == [5]


def test_every_frame_is_accounted_for():
    stranger = udp_frame(Endpoint.parse("203.0.113.1:1"), SERVER, b"")
    pieces = [each.raw().data for each in inbound()[0].udp(bytes(40)).fragments(24)]
    frames = [stranger, link(0x0806).data, DATAGRAM, *pieces, *split_flow()]
    after = tables({"match": {"protocol": "udp"}, "chain": DENY}, {"chain": ["sfw", "dlp"]})
    result = ask(frames, after, listed=1)["result"]

    assert result["packets"] == {"total": 15, "withoutFlow": 2}
    assert list(result["flows"].values()) == [4, 1, 0, 1, 2]
    assert (result["summary"]["newlyDropped"], result["summary"]["otherPolicy"]) == (2, 1)
    assert result["truncated"] and len(result["changes"]) == 1
    assert "The outside function dlp is not run: it passes everything." in result["notes"]


def test_a_tunnels_flows_are_those_within_it():
    carrier, _ = inbound(server="10.1.0.5:4789", vlans=(3,))
    inner = [inbound(server=f"10.9.0.1:{port}")[0].udp() for port in (1, 2)]
    frames = [carrier.vxlan(7, packet).raw().data for packet in inner]
    after = tables({"match": {"destinationPorts": 4789}, "chain": DENY})
    changes = ask(frames, after)["result"]["changes"]
    assert [(it["destinationPort"], it["vlan"], it["vni"]) for it in changes] == [
        (1, 3, 7),
        (2, 3, 7),
    ]


def test_ports_that_are_used_again_make_another_flow():
    client, _ = inbound()
    frames = [client.tcp("S", seq).raw().data for seq in (0, 0, 5000)]
    changes = ask(frames, tables(default="deny"))["result"]["changes"]
    assert [(it["firstPacket"], it["packets"]) for it in changes] == [(1, 2), (3, 1)]


def test_a_flow_without_its_handshake_is_marked_and_can_be_picked_up():
    frames, after = split_flow()[3:], tables({"chain": ["sfw", "ids"]})
    result = ask(frames, after)["result"]
    assert result["changes"][0]["midstream"]
    assert result["changes"][0]["after"]["reason"] == "drop.state"
    assert any("midstream" in note for note in result["notes"])
    assert only_change(frames, after, midstream=True)["after"]["reason"] == "drop.rule"


def test_checksums_that_were_left_to_the_card_can_be_ignored():
    frames = [frame[:50] + b"\0\1" + frame[52:] for frame in split_flow()]
    after = tables({"chain": ["sfw", "ids"]})
    assert any("ignore checksums" in note for note in ask(frames, after)["result"]["notes"])
    assert only_change(frames, after, ignoreChecksums=True)["after"]["reason"] == "drop.rule"


def test_it_agrees_with_two_plain_runs(forward, tmp_path):
    chance = random.Random(1)
    flows = {}
    for port in range(1, 120):
        server = Endpoint(SERVER.address, port)
        messages = [Message(chance.choice(list(Side)), chance.choice([MARKER, b"x"])) for _ in "ab"]
        flows[port] = list(tcp_flow(CLIENT, server, messages))
    queues = [list(frames) for frames in flows.values()]
    turns = [queue for queue in queues for _ in queue]
    chance.shuffle(turns)
    frames = [queue.pop(0) for queue in turns]

    def policy():
        chain = chance.choice(
            [[], [DENY], ["ids"], ["sfw", "ids"], {"function": "ids", "mode": "mirror"}]
        )
        return {"match": {"destinationPorts": chance.sample(sorted(flows), 25)}, "chain": chain}

    pair = [tables(*(policy() for _ in range(8))) for _ in "ab"]
    fates = []
    for each in pair:
        done, kept = forward(frames, DROP, "--tables", write(tmp_path / "t.json", json.dumps(each)))
        ports = [alert["flow"]["dest_port"] for alert in done.alerts]
        fates.append(
            {port: (len(set(flows[port]) - set(kept)), ports.count(port)) for port in flows}
        )
    # Seconds apart, as `ask` would put them, these flows would time out.
    capture = (tmp_path / "run-1/test.pcap").read_bytes()
    changes = ask(capture, pair[1], pair[0], listed=1000)["result"]["changes"]

    def difference(change):
        gained, lost = (
            sum(it["count"] for it in change[key]) for key in ("alertsGained", "alertsLost")
        )
        return *(change[key].get("droppedPackets", 0) for key in ("before", "after")), gained - lost

    before, after = fates
    assert len(changes) > 30
    assert {change["destinationPort"]: difference(change) for change in changes} == {
        port: (before[port][0], after[port][0], after[port][1] - before[port][1])
        for port in flows
        if before[port] != after[port]
    }


@pytest.mark.parametrize(
    ("capture", "refusal"),
    [
        (b"", "capture: is empty"),
        (pcap([]), "capture: it has no packets"),
        (pcap([DATAGRAM], link=105), "capture: link type 105 (802.11) is not supported"),
        (
            pcap([DATAGRAM]) + struct.pack("<4I", 0, 0, 1 << 30, 1 << 30),
            "packet 2: the capture is damaged",
        ),
        (gzip.compress(pcap([]) + bytes(16 * 2_100_000), 1), "it has over 2000000 packets"),
    ],
    ids=["empty", "header", "link", "damaged", "bomb"],
)
def test_a_bad_capture_is_refused(capture, refusal):
    assert refusal in ask(capture, tables())["refusal"]


@pytest.mark.long
def test_a_capture_has_only_so_many_packets():
    empty_record = bytes(16)
    within, past = (ask(pcap([]) + empty_record * n, tables()) for n in (2_000_000, 2_000_001))
    assert within["result"]["packets"]["total"] == 2_000_000
    assert past == {"refusal": "capture: it has over 2000000 packets"}


@pytest.mark.long
def test_a_capture_has_only_so_many_flows():
    frames = [
        udp_frame(CLIENT._replace(port=1 + n // 500), SERVER._replace(port=10_000 + n % 500), b"")
        for n in range(250_001)
    ]
    within, past = (ask(pcap(it, seconds_apart=0), tables()) for it in (frames[:-1], frames))
    assert within["result"]["flows"]["total"] == 250_000
    assert past == {"refusal": "capture: it has over 250000 flows"}


def test_a_capture_that_is_cut_off_is_read_up_to_the_cut():
    result = ask(pcap([DATAGRAM, DATAGRAM])[:-1], tables())["result"]
    assert result["packets"]["total"] == 1 and "cut off" in result["notes"][0]


def test_it_is_confined_before_it_takes_what_a_tenant_has_written():
    response = Message(Side.SERVER, b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n%PDF-1.4\n")
    frames = tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, b"GET / HTTP/1.0\r\n\r\n"), response])
    own = 'alert http any any -> any any (file.magic; content:"PDF"; sid:2;)'
    files = {"capture": pcap(frames), "sharedRules": DROP.encode(), "ownRules": own.encode()}
    sealed = {}

    def supply(need, pid):
        sealed[need] = "Seccomp:\t2" in Path(f"/proc/{pid}/status").read_text()
        if need == "capture":
            opened = {
                str(each.readlink())
                for each in Path(f"/proc/{pid}/fd").iterdir()
                if int(each.name) > 2
            }
            assert opened == {"/memfd:pass-arena (deleted)"}
        return files[need]

    job = {"before": tables(), "after": tables({"chain": "ids"}, rules="own")}
    assert converse(job, supply)["result"]["changes"][0]["alertsGained"][0]["sid"] == 2
    assert sealed["ownRules"] and sealed["capture"]


def test_it_ends_at_its_cpu_time():
    rules = "\n".join(rule(sid) for sid in range(1, 1001))
    limits = LIMITS | {"cpuSeconds": 1}
    status = ask([DATAGRAM] * 100_000, tables({"chain": "ids"}), rules=rules, limits=limits)
    assert status == -signal.SIGXCPU


def test_it_ends_with_whoever_started_it():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # Its input stays open, so only the death of the shell can end it.
    with subprocess.Popen(["sh", "-c", '"$0" --what-if; :', PROGRAM], **pipes) as shell:
        job = {"before": tables(), "after": tables(), "listed": 1, "limits": LIMITS}
        shell.stdin.write(json.dumps(job).encode() + b"\n")
        shell.stdin.flush()
        assert json.loads(shell.stdout.readline()) == {"need": "capture"}
        shell.kill()
        assert select.select([shell.stdout], [], [], PATIENCE)[0] and shell.stdout.read() == b""

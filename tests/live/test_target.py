"""The engine behind a hardware target, which these tests play."""

import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.engine import PROGRAM, Json
from demo.packets import Connection, Endpoint, Flag, Side, checksum, udp_frame
from tests.live.device import Engine, request
from tests.live.lab import CLIENT, SERVER, Lab
from tests.live.policies import DENY, DROP_MARKER, IDS, MARKER, NO_GRACE, PATIENT, SFW
from tests.live.process import eventually
from tests.live.target import BEHIND_IT, PATH, REASON, Target, Verdict
from tests.live.traffic import Segment

OUTSIDE, INSIDE = Endpoint.parse(f"{CLIENT}:4000"), Endpoint.parse(f"{SERVER}:9000")
HARMLESS, HARMFUL = (udp_frame(OUTSIDE, INSIDE, data) for data in (b"harmless", MARKER))
ACME = {"id": 1, "generation": 3, "name": "acme", "scope": [{"prefix": "10.1.0.0/16"}]}


@pytest.fixture
def target(lab: Lab) -> Target:
    return Target(lab)


def entry(fid: int, *chain: Json, **members: object) -> Json:
    return {"fid": fid, "priority": fid + 1, "chain": list(chain), **members}


def start(
    lab: Lab,
    *entries: Json,
    rules: str = DROP_MARKER,
    options: tuple = PATIENT,
    ports: tuple = BEHIND_IT,
) -> Engine:
    tables = {"format": 1, "tenants": [ACME], "entries": list(entries or [entry(0, IDS)])}
    files = "--tables", lab.write("tables.json", json.dumps(tables))
    files += "-S", lab.write("local.rules", rules + "\n")
    return Engine(lab, *files, "--workers", 2, *options, ports=ports)


def fragments(frame: bytes, cut: int) -> list[bytes]:
    def piece(data: bytes, place: int) -> bytes:
        head = (
            frame[14:16] + (20 + len(data)).to_bytes(2) + b"id" + place.to_bytes(2) + frame[22:24]
        )
        return frame[:14] + head + checksum(head + frame[26:34]) + frame[26:34] + data

    return [piece(frame[34 : 34 + cut], 0x2000), piece(frame[34 + cut :], cut // 8)]


def test_a_frame_is_handed_back_or_dropped_by_the_entry_that_the_target_names(lab, target):
    # Had the engine looked the frames up, it would have denied them.
    device = start(lab, entry(0, DENY), entry(1, IDS, tenant=1, policy="web"))
    full = udp_frame(INSIDE, OUTSIDE, bytes(1472))

    assert target.judge(HARMLESS, fid=1, tenant=1) == Verdict("pass", frame=HARMLESS)
    assert target.judge(full, fid=1, tenant=1, from_outside=0) == Verdict("pass", None, full, True)
    assert target.judge(HARMFUL, fid=1, tenant=1)[1:3] == ("rule", b"")

    acme = device.stats()["tenants"]["acme"]
    assert (acme["packets"], acme["dropped"]) == (3, {"drop.rule": 1})
    assert device.await_alert(1)["pass"]["policy"] == "web"


def test_a_match_in_a_stream_drops_the_flow_and_reject_injects_a_reset(lab, target):
    rule = 'reject tcp any any -> any any (flow:established; content:"the-marker"; sid:1;)'
    start(lab, rules=rule)
    connection = Connection(OUTSIDE, INSIDE)
    for frame, from_outside in zip(connection.open(), (1, 0, 1), strict=True):
        assert target.judge(frame, from_outside=from_outside).kind == "pass"

    first, second = (connection.segment(Side.CLIENT, Flag.ACK, it) for it in (b"the-", b"marker"))
    assert target.judge(first).kind == "pass"
    last = target.send(second)

    assert target.await_verdict(last) == Verdict("drop_flow", "rule")
    [reset] = (it for it in target.verdicts_on(last) if it.kind == "inject")
    assert reset.to_outside and Flag.RST in Segment.parse(reset.frame).flags


@pytest.mark.parametrize(
    ("options", "resumed", "kind"), [((), 0, "pass"), (NO_GRACE, 1, "pass"), (NO_GRACE, 0, "drop")]
)
def test_an_open_connection_is_picked_up_in_grace_or_if_resumed(
    lab, target, options, resumed, kind
):
    start(lab, options=PATIENT + options)
    connection = Connection(OUTSIDE, INSIDE)
    list(connection.open())

    frame = connection.segment(Side.CLIENT, Flag.ACK, b"the middle")

    assert target.judge(frame, resumed=resumed).kind == kind


def test_a_copy_is_logged_and_counted_and_gets_no_verdict(lab, target):
    device = start(lab, entry(0, IDS | {"mode": "mirror"}), entry(1, DENY, audit=True))

    target.send(HARMFUL, wants_verdict=0)
    target.send(HARMLESS, wants_verdict=0, fid=1, path=0, audited=1, drop_reason=REASON["policy"])

    device.await_alert(1)
    [logged] = eventually(lambda: device.events("drop"), "the audit record")
    assert logged["dest_port"] == INSIDE.port
    assert device.process.stop() == 0
    summary = device.summary()
    assert (summary["forwarded"], summary["audited"]) == (2, {"drop.policy": 1})
    target.listen()
    assert target.verdicts == []


def test_a_vxlan_frame_is_inspected_by_its_inner_layer(lab, target):
    device = start(lab)
    ends = Endpoint.parse("192.0.2.1:5"), Endpoint.parse("192.0.2.2:4789")
    frame = udp_frame(*ends, bytes.fromhex("0800000000002a00") + HARMFUL)

    assert target.judge(frame, network_at=64, transport_at=84).reason == "rule"
    assert device.await_alert(1)["dest_port"] == INSIDE.port


def test_fragments_meet_the_flow_that_the_target_hands_over(lab, target):
    start(lab, entry(0, SFW, IDS, match={"opener": "inside"}), entry(1, DENY))
    first, last = fragments(HARMFUL, 16)

    waiting = target.send(first, unclassified=1)
    claim = target.await_claim()
    assert (claim["inside_port"], claim["outside_port"]) == (INSIDE.port, OUTSIDE.port)
    assert target.verdicts_on(waiting) == []
    target.answer(claim, tenant=1, generation=3, client_outside=0)

    assert target.await_verdict(waiting) == Verdict("pass", frame=first)
    assert target.judge(last, unclassified=1).reason == "rule"
    assert target.judge(last, unclassified=1).reason == "datagram"


def test_a_frame_is_dropped_if_its_claim_stays_unanswered(lab, target):
    device = start(lab, options=())

    assert target.judge(HARMLESS, unclassified=1) == Verdict("drop", "deadline")
    assert device.count("not_inspected", "claims.unanswered") == 1


def test_metadata_that_does_not_fit_is_no_way_round(lab, target):
    device = start(lab, entry(0, IDS), entry(2), entry(3, IDS | {"mode": "mirror"}, tenant=1))
    other_epoch = target.send(HARMFUL, epoch=7, fid=2)
    target.answer(target.await_claim())
    assert target.await_verdict(other_epoch).kind != "pass"
    misfits = [{"fid": 1}, {"fid": 2}, {"fid": 3}, {"fid": 99}, {"tenant": 9}, {"path": 0}]
    misfits += [{"network_at": 18}, {"action": 0}, {"audited": 1, "drop_reason": REASON["state"]}]

    for misfit in misfits:
        assert target.judge(HARMFUL, **misfit).kind != "pass", misfit

    counts = device.stats()["not_inspected"]
    assert (counts["link.other_epoch"], counts["link.misfits"]) == (1, len(misfits))


def test_whatever_comes_each_waiting_frame_gets_one_verdict(lab, target):
    device, chance = start(lab, options=()), random.Random(1)
    sent = []
    for _ in range(300):
        frame = bytearray(chance.choice([HARMLESS, HARMFUL, *fragments(HARMFUL, 16)]))
        for _ in range(chance.randrange(3)):
            frame[chance.randrange(len(frame))] = chance.randrange(256)
        field = chance.choice(["fid", "tenant", "epoch", "unclassified", "audited", "path"])
        metadata = {field: chance.randrange(2), "lane": chance.randrange(4)}
        sent.append(target.send(bytes(frame[: chance.choice([1, 30, 99, 99])]), **metadata))

    target.await_verdict(sent[-1])
    assert device.process.stop() == 0
    target.listen()
    assert sorted(flow for flow, _ in target.verdicts) == sent
    assert device.summary()["packets"] == len(sent)


def test_gaps_and_bad_messages_are_counted(lab, target):
    device = start(lab)
    target.judge(HARMLESS)

    target.lose(3)
    target.send_raw(HARMLESS)

    assert target.judge(HARMLESS).kind == "pass"
    assert device.stats()["not_inspected"] == {"link.lost_frames": 3, "link.bad_messages": 1}


@pytest.mark.parametrize("on_failure", ["open", "closed"])
def test_under_overload_verdicts_come_once_and_say_what_was_unseen(lab, target, on_failure):
    options = (*PATIENT, "--set", "inline.memcap=1mb")
    device = start(lab, entry(0, IDS, onFailure=on_failure), options=options)
    frame = udp_frame(OUTSIDE, INSIDE, bytes(1400))

    device.process.signal(signal.SIGSTOP)
    sent = [target.send(frame) for _ in range(500)]
    device.process.signal(signal.SIGCONT)

    assert device.process.stop() == 0
    target.listen()
    summary, verdicts = device.summary(), target.verdicts
    assert sorted(flow for flow, _ in verdicts) == sent
    passed = [flow for flow, verdict in verdicts if verdict.kind == "pass"]
    assert passed == sorted(passed) and len(passed) == summary["forwarded"]
    unseen = sum(it.kind == "pass" and it.reason is not None for _, it in verdicts)
    assert unseen == summary["not_inspected"].get("open.overload", 0)
    assert (unseen > 0) if on_failure == "open" else (unseen == 0 and len(passed) < len(sent))


def test_an_update_serves_both_epochs_until_the_barrier_is_back(lab, target):
    device = start(lab)
    mirror = entry(0, IDS | {"mode": "mirror"})
    assert device.request("prepare", epoch=2, put=[mirror])["ok"]
    assert "cannot tell" in device.request("prepare", epoch=65537)["error"]

    assert target.judge(HARMFUL, epoch=2).kind == "pass"
    assert target.judge(HARMFUL, epoch=1).kind != "pass"
    with ThreadPoolExecutor() as beside:
        flipped = beside.submit(device.request, "flip", epoch=2)
        barrier = target.await_claim()
        target.answer(barrier)
        assert barrier["lease"] == 0 and flipped.result()["epoch"] == 2

    target.send(HARMLESS, epoch=1)
    device.await_count("not_inspected", "link.other_epoch")
    assert device.count("not_inspected", "link.other_epoch") == 1


def test_the_first_prepare_starts_the_heartbeats_and_a_flip_does_not_need_the_target(lab, target):
    control = lab.folder / "control.sock"
    words = "--await-tables", "--control", control, "-l", lab.folder / "logs"
    lab.device.start(PROGRAM, *BEHIND_IT, *words)
    eventually(control.exists, "the control socket")
    assert request(control, "status")["epoch"] == 0
    target.listen()
    assert target.heartbeats == 0

    assert request(control, "prepare", epoch=5, put=[entry(0)])["ok"]
    target.await_heartbeats(3)
    assert request(control, "flip", epoch=5)["ok"]
    target.await_heartbeats(3)


def test_a_stop_still_takes_the_answers_that_waiting_frames_need(lab, target):
    device = start(lab)
    waiting = target.send(HARMLESS, unclassified=1)
    claim = target.await_claim()

    device.process.signal(signal.SIGTERM)
    target.answer(claim)

    assert device.process.wait() == 0
    assert target.verdicts_on(waiting) == [Verdict("pass", frame=HARMLESS)]


def test_a_reload_changes_the_rules_and_keeps_the_targets_tables(lab, target):
    device = start(lab)
    lab.write("local.rules", DROP_MARKER.replace("the-marker", "harmless") + "\n")
    device.process.signal(signal.SIGUSR2)
    device.process.await_output("reloaded: epoch 1")
    assert target.judge(HARMLESS).reason == "rule"

    lab.write("tables.json", json.dumps({"format": 1, "entries": [entry(0)]}))
    device.process.signal(signal.SIGUSR2)
    device.process.await_output("only pass-agent can change")


def test_the_deadline_is_longer_behind_bmv2(lab, target):
    device = start(lab, options=())
    assert device.request("status")["target"]["deadline"] == 2000


def test_status_has_the_settings_that_the_target_needs(lab, target):
    settings = "inline.deadline=400", "target.flows=16", "decoder.vxlan.ports=4789,8472"
    device = start(lab, options=("-k", "none", *(f"--set={it}" for it in settings)))

    assert device.request("status")["target"] == {
        "name": "bmv2",
        "deadline": 400,
        "grace": 60_000,
        "tcpTimeouts": {"new": 60_000, "established": 7_440_000, "closed": 60_000},
        "otherTimeouts": {"new": 30_000, "established": 300_000},
        "verifyChecksums": False,
        "vxlanPorts": [4789, 8472],
        "genevePorts": [6081],
        "teredoPorts": [3544],
        "flows": 16,
        "linkMtu": 1572,
    }


@pytest.mark.parametrize(
    ("fault", "words", "advice"),
    [
        ("link set dev link down", BEHIND_IT, "link is down"),
        ("link set dev link mtu 1571", BEHIND_IT, "ip link set dev link mtu 1572"),
        ("address add 192.0.2.1/24 dev link", BEHIND_IT, "ip address flush dev link"),
        ("", ("--target", "bmv2", "--link", "absent"), "no interface"),
        ("", ("--link", "link"), "add --target bmv2"),
        ("", ("--target", "bmv2", "-i", "link"), "--link"),
        ("", (*BEHIND_IT, "--inside", "inside", "--outside", "outside"), "cannot be used with"),
        ("", (*BEHIND_IT, "--set", "target.flows=24"), "power of two from 4 to 65536"),
    ],
)
def test_an_unfit_link_or_flag_is_refused_with_its_cure(lab, target, fault, words, advice):
    lab.device.ip(fault)

    done = lab.device.attempt(PROGRAM, *words, "-S", lab.write("local.rules", DROP_MARKER))

    assert done.returncode != 0 and advice in done.stderr


def test_an_outside_function_that_is_down_leaves_a_frame_to_its_entry(lab, target):
    dlp = {"function": "dlp"}
    start(lab, entry(0, dlp, onFailure="open"), entry(1, dlp))

    assert target.judge(HARMLESS, path=PATH["outside"]) == Verdict("pass", frame=HARMLESS)
    assert target.judge(HARMLESS, path=PATH["outside"], fid=1) == Verdict("drop", "function_down")

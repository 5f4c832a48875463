"""The switch's reorder stage, with a test function in place of the engine."""

import json
import random
from dataclasses import replace

import pytest

from demo.engine import REPOSITORY
from protocol.generate.frames import error_about, outbound
from tests.live.process import eventually
from tests.live.target import decode, encode
from tests.p4.stand import CLOSED, NO_HOST, OPEN, Parcel, batch, name_of, numbered

CASES = json.loads((REPOSITORY / "protocol/vectors/reorder.json").read_text())["cases"]
# Milliseconds. A test reaches the first only on purpose, and the second never.
SHORT, NEVER = 3000, 3_600_000
# The engine counts those of its own verdicts.
OUTCOMES = {
    "drop.flow": "then_drop_flow",
    "drop.deadline": "then_drop_deadline",
    "open.deadline": "then_open_deadline",
}


def start(stand, entry, deadline=NEVER):
    stand.reset(deadline)
    stand.enforce(entry)
    stand.beat()


def by_flow(names):
    return sorted(names, key=lambda name: name[0])


def await_deadlines(stand, count):
    """The host stays alive meanwhile."""

    def have_passed():
        stand.beat()
        return sum(it for name, it in stand.outcomes().items() if "deadline" in name) >= count

    eventually(have_passed, "the deadlines")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_vectors(stand, case):
    events = case["events"]
    start(stand, CLOSED, SHORT if any("wait" in event for event in events) else NEVER)
    flows, parcels, counted = {}, {}, {}

    def count(outcome):
        counted[outcome] = counted.get(outcome, 0) + 1

    for event in events:
        fates = [it if isinstance(it, list) else [it, ""] for it in event.get("out", [])]
        for _, reason in fates:
            if reason in OUTCOMES:
                count(OUTCOMES[reason])
        if "in" in event:
            number, flow = event["in"], event["flow"]
            flows[number] = flow
            if event.get("host", True):
                stand.enforce(OPEN if event.get("onFailure") == "open" else CLOSED)
                parcels[number] = stand.to_host(flow, number)
                count("to_host")
            else:
                stand.enforce(NO_HOST)
                stand.inside.send(numbered(flow, number))
                count("passed")
                stand.await_outcome("passed", counted["passed"])
        elif "verdict" in event:
            stand.answer(parcels[event["verdict"]].reply(event["is"]))
            if event.get("late"):
                count("late_verdict")
        elif fates:
            await_deadlines(stand, sum(it for name, it in counted.items() if "deadline" in name))
        leaving = [(flows[it], it) for it, reason in fates if not reason.startswith("drop.")]
        assert by_flow(stand.take(len(leaving))) == by_flow(leaving), event
        assert stand.take_all() == [], event
    eventually(lambda: stand.outcomes() == counted, f"the outcomes to be {counted}")


@pytest.mark.parametrize("entry", [CLOSED, OPEN], ids=["closed", "open"])
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 8))]
)
def test_replies_that_are_shuffled_lost_and_repeated_leave_in_order(stand, entry, seed):
    chance = random.Random(seed)
    start(stand, entry, SHORT * 2)
    names = [(chance.randrange(8), number) for number in range(120)]
    parcels = [stand.to_host(*name) for name in names]
    fates = chance.choices(["PASS", "DROP", "lost"], [16, 2, 1], k=len(names))
    replies = [it.reply(fate) for it, fate in zip(parcels, fates, strict=True) if fate != "lost"]
    repeats = chance.sample(replies, 30)
    replies += repeats
    chance.shuffle(replies)
    stand.answer(*replies)

    lost = fates.count("lost")
    assert lost > 0
    await_deadlines(stand, lost)
    passing = ("PASS", "lost") if entry is OPEN else ("PASS",)
    expected = [name for name, fate in zip(names, fates, strict=True) if fate in passing]
    assert by_flow(stand.take(len(expected))) == by_flow(expected)
    assert stand.take_all() == []
    missed = "then_open_deadline" if entry is OPEN else "then_drop_deadline"
    assert stand.outcomes() == {"to_host": len(names), missed: lost, "late_verdict": len(repeats)}


def test_a_hole_stalls_only_its_own_flow(stand):
    start(stand, CLOSED)
    hole, *behind = (stand.to_host(0, number) for number in range(20))
    stand.answer(*(parcel.reply("PASS") for parcel in behind))
    others = [(flow, 0) for flow in range(1, 40)]
    parcels = [stand.to_host(*name) for name in others]
    stand.answer(*(parcel.reply("PASS") for parcel in parcels))
    # One pair of flows in 65,536 shares a lane.
    apart = [it.metadata["lane"] != hole.metadata["lane"] for it in parcels]
    assert stand.take_all() == [
        name for name, is_apart in zip(others, apart, strict=True) if is_apart
    ]
    stand.answer(hole.reply("PASS"))
    assert stand.take(20) == [(0, number) for number in range(20)]


def test_flows_that_share_a_lane_wait_for_each_other(stand):
    start(stand, CLOSED)
    # The hash has a random key. Whatever it is, some 30 pairs of so many random flows share a lane.
    chance, lanes = random.Random(1), {}
    for number in range(2000):
        server = f"198.51.100.{chance.randrange(1, 255)}:{chance.randrange(10_000, 65_536)}"
        client, _ = outbound(f"10.1.0.5:{chance.randrange(10_000, 65_536)}", server)
        parcel = stand.parcel_of(client.udp(number.to_bytes(8)).raw().data)
        lanes.setdefault(parcel.metadata["lane"], []).append(parcel)
    assert 64_000 < max(lanes) < 65_536
    hole, behind = next(it for it in lanes.values() if len(it) == 2)
    (apart,) = next(it for it in lanes.values() if len(it) == 1)

    stand.answer(behind.reply("PASS"), apart.reply("PASS"))
    assert stand.take_all() == [name_of(apart.frame)]
    stand.answer(hole.reply("PASS"))
    assert [stand.outside.recv(2048) for _ in range(2)] == [hole.frame, behind.frame]


@pytest.mark.long
def test_a_late_verdict_finds_its_flow_until_its_packets_place_is_taken(stand):
    start(stand, CLOSED)
    forgotten, remembered = stand.to_host(1, 0), stand.to_host(2, 0)
    stand.answer(forgotten.reply("PASS"), remembered.reply("PASS"))
    # With the second packet, that makes 16,384 after the first.
    others, other = range(16_383), numbered(3, 0)
    for first in others[::64]:
        stand.answer(batch([stand.parcel_of(other).verdict("DROP") for _ in others[first:][:64]]))
    stand.answer(forgotten.reply("DROP_FLOW"), remembered.reply("DROP_FLOW"))

    stand.inside.send(numbered(2, 1))
    assert name_of(stand.to_host(1, 1).frame) == (1, 1)
    assert stand.outcomes() == {"to_host": len(others) + 3, "late_verdict": 2, "drop_flow": 1}


def test_a_batch_settles_all_its_verdicts_and_may_be_padded(stand):
    start(stand, CLOSED)
    *dropped, last = (stand.to_host(1, number) for number in range(89))
    verdicts = [parcel.verdict("DROP") for parcel in reversed(dropped)]
    stand.answer(batch([*verdicts, last.verdict("PASS")], last.frame) + b"padding")
    assert stand.take(1) == [(1, 88)]
    assert stand.outcomes() == {"to_host": 89}


def test_what_cannot_be_held_is_dropped_and_counted_and_a_mouse_still_has_room(stand):
    # Neither a copy that is not needed, nor one that is sent round again, keeps any room.
    start(stand, OPEN)
    parcels = [stand.to_host(3, number) for number in range(24)]
    fates = ["PASS", "DROP", "DROP"] * 8
    stand.answer(*reversed(list(map(Parcel.reply, parcels, fates))))
    assert stand.take(8) == [(3, number) for number in range(0, 24, 3)]

    stand.enforce(CLOSED)
    hole, *early = (stand.to_host(1, number) for number in range(401))
    stand.answer(*(parcel.reply("PASS") for parcel in early))
    first, second = stand.to_host(2, 0), stand.to_host(2, 1)
    stand.answer(second.reply("PASS"), first.reply("PASS"))
    assert stand.take(2) == [(2, 0), (2, 1)]
    assert stand.outcomes()["then_drop_overload"] == 400 - 384

    stand.answer(hole.reply("PASS"))
    last = stand.to_host(1, 401)
    left = stand.take(1)
    # BMv2 may lose some of such a burst in its queue. That is counted too.
    while len(left) + stand.outcomes().get("lost", 0) < 385:
        left += stand.take_all()
    stand.answer(last.reply("PASS"))
    left += stand.take_all() or stand.take(1)
    assert left == sorted(set(left)) and left[-1] == (1, 401)


def test_an_elephant_leaves_credits_for_the_mice(stand):
    start(stand, CLOSED)
    for number in range(1024):
        stand.to_host(1, number)
    stand.inside.send(numbered(1, 1024))
    stand.await_outcome("drop_overload", 1)
    stand.answer(stand.to_host(2, 0).reply("PASS"))
    assert stand.take_all() == [(2, 0)]


def test_a_host_that_falls_silent_loses_no_packet_that_fails_open(stand):
    start(stand, OPEN, SHORT)
    for number in range(30):
        stand.to_host(1, number)
    assert stand.take(30) == [(1, number) for number in range(30)]
    stand.inside.send(numbered(1, 30))
    assert stand.take(1) == [(1, 30)]
    stand.enforce(CLOSED)
    stand.inside.send(numbered(1, 31))
    stand.await_outcome("drop_down", 1)

    stand.beat()
    assert stand.to_host(1, 32).metadata["resumed"] == 1
    assert stand.take_all() == []
    assert stand.outcomes() == {
        "to_host": 31,
        "then_open_deadline": 30,
        "open_down": 1,
        "drop_down": 1,
    }


def test_a_copy_that_has_circled_leaves_as_it_came(stand):
    start(stand, OPEN)
    client, server = outbound()
    inner, _ = outbound("[fd00::5]:4000", "[2001:db8::1]:80", vlans=(5, 6))
    packets = [
        client.tcp("S", 0, scale=3, data=b"early"),
        replace(client.tcp("A", 6, 1, bytes(1400), scale=2), options=b"\1\1\1\0"),
        client.vxlan(7, inner.tcp("S", 0, scale=1)),
        client.udp(b"\xff" * 9),
        error_about(server.udp(), "10.1.0.1"),
    ]
    for frame in (packet.raw().data for packet in packets):
        stand.inside.send(frame)
        parcel = Parcel(decode("metadata", stand.link.recv(2048)), frame)
        stand.answer(batch([parcel.verdict("PASS")]))
        assert stand.outside.recv(2048) == frame


def test_a_bad_message_is_counted_and_settles_nothing(stand):
    start(stand, CLOSED)
    parcel = stand.to_host(1, 0)
    good = parcel.reply("PASS")
    bad = [
        good[:-1],
        good[:40],
        good[:14] + b"\2" + good[15:],
        good[:48] + b"\6" + good[49:],
        batch([parcel.verdict("DROP")], parcel.frame),
        batch([parcel.verdict("INJECT")]),
        batch([], parcel.frame),
        batch([parcel.verdict("DROP")] * 90),
        encode("claim", answered=1),
        parcel.frame,
    ]
    strangers = [parcel.verdict("PASS", **{name: 77}) for name in ("lane", "sequence", "flow")]
    stand.answer(*bad, *(batch([it], parcel.frame) for it in strangers))
    assert stand.take_all() == []
    assert stand.outcomes() == {"to_host": 1, "bad_message": len(bad), "late_verdict": 3}
    stand.answer(good)
    assert stand.take_all() == [(1, 0)]


@pytest.mark.parametrize("port", ["inside", "outside"])
def test_the_links_messages_are_ordinary_traffic_on_a_port(stand, port):
    start(stand, CLOSED)
    parcel = stand.to_host(1, 0)
    near, far = (stand.inside, stand.outside)[:: 1 if port == "inside" else -1]
    for message in (parcel.reply("PASS"), encode("claim", lease=60)):
        near.send(message)
        assert far.recv(2048) == message
    forged = encode("metadata", action=0, fid=7) + parcel.frame
    near.send(forged)
    got = stand.link.recv(2048)
    assert got[64:] == forged and decode("metadata", got)["wants_verdict"] == 1
    assert stand.take_all() == []
    assert stand.outcomes() == {"to_host": 2, "passed": 2}

"""What the plugin adds to its stages: registers, counters, RESET, and the real time."""

import random

import pytest

from protocol.generate.frames import link, outbound
from tests.fpga.card import CONSTANT, DEADLINE, MAP, REGISTERS, Card, Wire
from tests.live.target import CONTRACT, decode, encode
from tests.p4.stand import CLOSED, NO_HOST, OPEN, Parcel, batch

OUTCOME = {it.name: it.number for it in CONTRACT.enums["outcome"]}
DENY = {"chain": [{"function": "pfw", "action": "deny"}]}


def datagram(port=80, length=64, client="10.1.0.5:40000"):
    return outbound(client, f"198.51.100.7:{port}")[0].udp().raw().data.ljust(length, b"\0")


def to_port(port):
    return {"match": {"serverPorts": [port, port]}}


def count(card, command, slot, outcome=0):
    card.registers["request.outcome"] = outcome
    assert card.registers.command(command, slot)
    return card.registers["count.packets"], card.registers["count.bytes"]


def wake_host(card):
    card.send(Wire.LINK, [batch([]), encode("claim")])
    card.run(1, Wire.LINK)


def test_a_card_that_nobody_has_set_up_forwards_nothing(folder):
    with Card(folder) as card:
        assert card.registers["card.id"] == CONSTANT["MAGIC"]
        assert card.registers["settings.secret"] == card.registers["running.epoch"] == 0
        fragment = outbound()[0].udp(bytes(100)).fragments(64)[0].raw().data
        card.send(Wire.INSIDE, [datagram(), link(0x0806).data, fragment])
        assert card.idle(300) == []
        assert card.registers["traffic.inside_in"] == 3


def test_each_register_keeps_its_own_bits_and_nothing_else_exists(card):
    rng = random.Random(1)
    writable = [
        f"{b.name}.{it.name}" for b in MAP.blocks if b.writer != "card" for it in b.registers
    ]
    values = {name: rng.getrandbits(512) for name in writable if name != "request.command"}
    for name, value in values.items():
        card.registers[name] = value
    # Neither these, nor what only the card writes, nor the same offset a page further on.
    card.registers["card.id"] = 0
    for offset in 0x3FC, 0x1000 + REGISTERS["settings.scratch"].at, 0xFFFFC:
        card.registers.write_word(offset, 0xFFFFFFFF)
        assert card.registers.read_word(offset) == 0
    assert card.registers["card.id"] == CONSTANT["MAGIC"]
    for name, value in values.items():
        assert card.registers[name] == value % 2 ** REGISTERS[name].bits, name


@pytest.mark.parametrize(
    ("command", "size"),
    [("write_rule", "rules"), ("read_scope", "scopes"), ("read_unmatched", "tenants")],
)
def test_a_slot_that_does_not_exist_is_refused(card, command, size):
    slots = card.registers[f"card.{size}"]
    obeyed = [card.registers.command(command, slot) for slot in (slots, slots - 1, 2**31 + 1)]
    assert obeyed == [False, True, False]
    card.registers["request.command"] = 99
    assert card.registers["card.refused"]


def test_packets_and_bytes_are_counted_by_fid_and_by_tenant_at_full_rate(card):
    tenant = {"id": 7, "generation": 1, "name": "acme", "scope": [{"prefix": "10.1.0.0/16"}]}
    card.enforce(
        NO_HOST | to_port(1),
        DENY | to_port(2),
        DENY | to_port(3) | {"audit": True},
        tenants=[tenant],
    )
    rng = random.Random(2)
    sent = [(rng.randint(1, 4), rng.choice([60, 64, 64, 300])) for _ in range(500)]
    card.send(Wire.INSIDE, (datagram(*it) for it in sent))
    card.run(len(sent), Wire.TRACE)
    card.idle(50)

    def total(port):
        lengths = [length for its_port, length in sent if its_port == port]
        return len(lengths), sum(lengths)

    no_entry, any_outcome = card.registers["card.fids"], CONSTANT["ANY_OUTCOME"]
    assert count(card, "read_outcome", 0, OUTCOME["passed"]) == total(1)
    assert count(card, "read_outcome", 0, OUTCOME["drop_policy"]) == (0, 0)
    assert count(card, "read_outcome", 1, OUTCOME["drop_policy"]) == total(2)
    assert count(card, "read_outcome", 2, OUTCOME["audited_policy"]) == total(3)
    assert count(card, "read_outcome", 2, any_outcome) == tuple(2 * it for it in total(3))
    assert count(card, "read_outcome", no_entry, OUTCOME["drop_no_entry"]) == total(4)
    assert count(card, "read_outcome", 0, OUTCOME["passed"] + 16) == (0, 0)
    assert [count(card, "read_unmatched", it) for it in (7, 6)] == [total(4), (0, 0)]
    assert card.registers["traffic.outside_out"] == total(1)[0] + total(3)[0]


def test_a_frame_that_is_too_long_is_dropped_and_counted(card):
    card.enforce(NO_HOST)
    frames = [datagram(length=it) for it in (9601, 9600, 40_000, 64)]
    card.send(Wire.INSIDE, frames)
    assert [it.data for it in card.run(2, Wire.OUTSIDE)] == frames[1::2]
    assert card.outcomes() == {"passed": 2, "misfit": 2, "lost": 2}


def test_a_frame_that_does_not_fit_the_link_meets_on_failure_at_once(card):
    card.reset(link_mtu=1572)
    card.enforce(OPEN | to_port(1), CLOSED)
    wake_host(card)
    frames = [datagram(2, 1523), datagram(1, 1523), datagram(2, 1522)]
    card.send(Wire.INSIDE, frames)
    left = {it.wire: it.data for it in card.idle(400)}
    assert (left[Wire.OUTSIDE], left[Wire.LINK][64:]) == (frames[1], frames[2])
    assert card.outcomes() == {"drop_overload": 1, "open_overload": 1, "to_host": 1}


def test_a_link_that_stalls_with_claims_unanswered_stops_nothing_for_good(card):
    card.enforce(OPEN)
    wake_host(card)
    card.tell("stalls 0 0 100")
    card.send(Wire.LINK, [encode("claim", tag=tag) for tag in range(24)])
    card.send(Wire.INSIDE, (datagram(client=f"10.1.0.5:{port}") for port in range(1000, 1200)))
    card.idle(1500)
    card.tell(f"pass {DEADLINE + 1}")
    assert len(card.run(200, Wire.OUTSIDE)) == 200


def test_a_missing_verdict_meets_its_deadline_and_a_silent_host_is_down(card):
    card.enforce(OPEN | to_port(1), CLOSED)
    wake_host(card)
    frames = [datagram(1), datagram(2)]
    card.send(Wire.INSIDE, frames)
    copies = card.run(2, Wire.LINK)
    card.tell(f"pass {DEADLINE - 2}")
    wake_host(card)
    assert card.idle(200) == []
    card.tell("pass 4")
    assert [it.data for it in card.idle(200)] == frames[:1]

    late = Parcel(decode("metadata", copies[1].data), b"").reply("PASS")
    card.send(Wire.LINK, [late, b"no message".ljust(60)])
    assert card.idle(100) == [] and card.registers["card.has_host"]
    card.tell(f"pass {DEADLINE + 1}")
    card.idle(10)
    card.send(Wire.INSIDE, frames)
    assert [it.data for it in card.idle(200)] == frames[:1]
    once = "then_open_deadline then_drop_deadline open_down drop_down late_verdict bad_message"
    assert card.outcomes() == {"to_host": 2} | dict.fromkeys(once.split(), 1)


@pytest.mark.parametrize("head_start", [100, 170, 333])
def test_a_reset_amid_traffic_cuts_no_frame_and_leaves_nothing(card, head_start):
    """The simulator itself fails on a frame that leaves torn."""
    card.enforce(NO_HOST | to_port(1), CLOSED)
    wake_host(card)
    card.tell("stalls 50 50 50")
    # The payload would pass for frames, were it taken from the middle.
    frames = [datagram(1 + number % 2) + datagram(1) * 20 for number in range(60)]
    card.send(Wire.INSIDE, frames)
    card.idle(head_start)
    card.reset()
    card.idle(3000)
    taken = card.registers["traffic.inside_in"]
    assert 0 < taken < len(frames) and card.outcomes() == {"drop_no_entry": taken}
    no_entry = card.registers["card.fids"]
    assert count(card, "read_outcome", no_entry, OUTCOME["drop_no_entry"])[1] == taken * len(
        frames[0]
    )

    card.enforce(NO_HOST)
    card.send(Wire.INSIDE, frames[:2])
    assert [it.data for it in card.idle(500)] == frames[:2]

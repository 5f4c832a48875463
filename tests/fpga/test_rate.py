"""Cycles, counted in simulation at the plugin's ports. One is 4 ns."""

import random
from itertools import pairwise

import pytest

from protocol.generate.frames import inbound, outbound
from tests.fpga.card import Card, Wire

MHZ = 250
SFW = {"chain": [{"function": "sfw"}]}
PORTS = Wire.INSIDE, Wire.OUTSIDE
OPENERS = {"inside": [outbound], "outside": [inbound], "both": [outbound, inbound]}


def sized(packet, length):
    return packet.raw().data.ljust(length, b"\0")


def connections(count, openers):
    def ends(number):
        made = openers[number % len(openers)]
        address = "10.1.0.5" if made is outbound else "198.51.100.7"
        return made(client=f"{address}:{1024 + number}")

    return [ends(number) for number in range(count)]


def stream(card, packets, length=64):
    """Offers them as fast as each port takes them, and returns the cycles at which they left."""
    card.tell("turns 0")
    frames = [(Wire(it.from_outside), sized(it, length)) for it in packets]
    for wire in PORTS:
        card.send(wire, (frame for its_wire, frame in frames if its_wire == wire))
    left = card.run(len(frames), *PORTS)
    for wire in PORTS:
        wanted = [frame for its_wire, frame in frames if its_wire != wire]
        assert [it.data for it in left if it.wire == wire] == wanted
    return sorted(it.cycle for it in left)


def assert_full_rate(cycles, beats=1):
    assert {after - before for before, after in pairwise(cycles)} == {beats}


def check_rate(card, flows, ports, rounds):
    """Handshakes and then ACKs, under a strict SFW. A flow without room would be dropped."""
    card.enforce(SFW)
    talks = connections(flows, OPENERS[ports])
    steps = [
        [client.tcp("S", 0) for client, _ in talks],
        [server.tcp("SA", 0, 1) for _, server in talks],
        [client.tcp("A", 1, 1) for client, _ in talks] * rounds,
    ]
    if flows == 1 and ports == "both":
        [(client, server)] = talks
        steps.append([client.tcp("A", 1, 1), server.tcp("A", 1, 1)] * rounds)
    for packets in steps:
        cycles = stream(card, packets)
        if len(packets) > 1:
            assert_full_rate(cycles)
    rate = MHZ * (len(cycles) - 1) / (cycles[-1] - cycles[0])
    print(f"{flows} flows from {ports}: {len(cycles)} frames of 64 bytes at {rate:.1f} Mpps")


def check_latency(card):
    card.enforce(SFW)
    client, _ = outbound()
    for length in 64, 1518, 9600:
        beats = -(-length // 64)
        cycles = stream(card, [client.udp()] * 20, length)
        assert_full_rate(cycles, beats)
        # From a frame's first beat in to its first beat out, under full load.
        longest = max(out - into for into, out in zip(card.entered[-20:], cycles, strict=True))
        print(f"{length} bytes: {longest} cycles, or {longest * 1000 // MHZ} ns")
        assert longest < MHZ


@pytest.mark.parametrize("ports", OPENERS)
@pytest.mark.parametrize(("flows", "rounds"), [(1, 1000), (1000, 2)])
def test_a_frame_a_cycle(card, flows, rounds, ports):
    check_rate(card, flows, ports, rounds)


@pytest.mark.parametrize("length", [64, 65, 128, 129])
def test_frames_that_end_around_a_beat_come_whole_through_stalls(card, length):
    card.enforce(SFW)
    client, _ = outbound()
    beats = -(-length // 64)
    # No two are alike, and none has a byte of padding.
    packets = [client.udp(random.Random(n).randbytes(length - 42)) for n in range(300)]
    assert_full_rate(stream(card, packets, length), beats)

    card.tell("stalls 30 30 0")
    cycles = stream(card, packets, length)
    each = (cycles[-1] - cycles[0]) / (len(cycles) - 1)
    print(f"{length} bytes: {beats} cycles a frame, and {each:.2f} if the output stalls in 30%")
    # Only the stalls hold it up.
    assert each == pytest.approx(beats / 0.7, rel=0.15)


def test_under_a_microsecond_through_the_card(card):
    check_latency(card)


@pytest.mark.long
def test_at_the_default_sizes(folder):
    with Card(folder, "full") as card:
        card.reset()
        assert (card.registers["card.flows"], card.registers["card.rules"]) == (65536, 1024)
        check_latency(card)
        for flows, rounds in (1, 10_000), (32_768, 1):
            for ports in OPENERS:
                check_rate(card, flows, ports, rounds)
                # All these flows time out.
                card.ask(op="clock", now=card.registers["card.now"] + 4_000_000)

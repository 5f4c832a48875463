"""The engine behind a card, whose frames come on several queues. These tests play the card."""

import random
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle

import pytest

from demo.packets import Connection, Flag, Side, udp_frame
from tests.live import test_target
from tests.live.device import Engine
from tests.live.lab import Lab
from tests.live.pinholes import FTP_DIALOGUE
from tests.live.policies import DROP_MARKER, IDS, MARKER
from tests.live.target import BEHIND_A_CARD, BEHIND_IT, Target, Verdict
from tests.live.test_target import HARMFUL, HARMLESS, INSIDE, OUTSIDE, entry
from tests.live.traffic import Segment

start = partial(test_target.start, ports=BEHIND_A_CARD)


@pytest.fixture
def card(lab: Lab) -> Target:
    return Target(lab)


@contextmanager
def paused(device: Engine) -> Iterator[None]:
    """So that the engine finds all that is sent in its rings, however slow the test is."""
    device.process.signal(signal.SIGSTOP)
    yield
    device.process.signal(signal.SIGCONT)


def test_a_card_gets_verdicts_in_batches_and_no_frame_back(lab, card):
    device = start(lab)

    with paused(device):
        sent = [card.send(HARMFUL if index == 7 else HARMLESS) for index in range(400)]

    card.await_verdict(sent[-1])
    assert device.process.stop() == 0
    card.listen()
    assert sorted(flow for flow, _ in card.verdicts) == sent
    assert card.verdicts_on(0) == [Verdict("pass")] and card.verdicts_on(7)[0].reason == "rule"
    assert not any(verdict.frame for _, verdict in card.verdicts)
    assert 1 < max(card.batch_sizes) <= 89


def test_an_injected_reset_has_its_frame(lab, card):
    start(lab, rules='reject tcp any any -> any any (content:"the-marker"; sid:1;)')
    connection = Connection(OUTSIDE, INSIDE)
    for frame, from_outside in zip(connection.open(), (1, 0, 1), strict=True):
        card.judge(frame, from_outside=from_outside)

    last = card.send(connection.segment(Side.CLIENT, Flag.ACK, b"the-marker"))

    assert card.await_verdict(last) == Verdict("drop_flow", "rule")
    [reset] = (it for it in card.verdicts_on(last) if it.kind == "inject")
    assert len(reset.frame) == 60
    assert reset.to_outside and Flag.RST in Segment.parse(reset.frame).flags


def test_shuffled_frames_are_tracked_in_order_across_a_wrap_and_a_reset(lab, card):
    rule = 'alert udp any any -> any any (content:"n"; sid:1;)'
    device, chance = start(lab, rules=rule), random.Random(1)

    for first in (5000, 2**32 - 20):
        card.reset()
        card.lose(first)
        frames = (udp_frame(OUTSIDE, INSIDE, b"n" * size) for size in range(1, 41))
        numbered = [card.number(frame, steer=chance.randrange(256)) for frame in frames]
        with paused(device):
            for _, message in chance.sample(numbered, len(numbered)):
                card.send_raw(message)
        card.await_verdict(numbered[-1][0])

    assert [flow for flow, _ in card.verdicts] == list(range(80))
    assert "link.lost_frames" not in device.stats()["not_inspected"]


def test_a_lost_frame_is_given_up_and_a_late_or_repeated_one_is_still_judged(lab, card):
    device = start(lab)
    card.judge(HARMLESS)
    late, message = card.number(HARMFUL)

    assert card.judge(HARMLESS).kind == "pass"
    card.send_raw(message)
    assert card.await_verdict(late).reason == "rule"
    card.send_raw(message)
    card.judge(HARMLESS)

    assert [it.reason for it in card.verdicts_on(late)] in (["rule", "rule"], ["rule", "flow"])
    assert device.stats()["not_inspected"]["link.out_of_turn"] == 2
    assert device.count("not_inspected", "link.lost_frames") == 1


def test_a_frame_that_the_barrier_overtakes_still_meets_its_epoch(lab, card):
    device = start(lab)
    assert device.request("prepare", epoch=2, put=[entry(0, IDS | {"mode": "mirror"})])["ok"]

    with ThreadPoolExecutor() as beside:
        flipped = beside.submit(device.request, "flip", epoch=2)
        barrier = card.await_claim()
        with paused(device):
            card.answer(barrier)
            # More than one visit reads.
            sent = [card.send(HARMLESS) for _ in range(600)]
        assert flipped.result()["epoch"] == 2

    assert card.await_verdict(sent[-1]).kind == "pass"
    assert device.stats()["not_inspected"] == {}


def test_a_flow_that_is_handed_over_is_tracked_behind_the_frames_that_the_card_judged(lab, card):
    rules = (
        'alert udp any any -> any any (content:"harmless"; flowbits:set,first; sid:1;)\n'
        f'drop udp any any -> any any (content:"{MARKER.decode()}"; flowbits:isset,first; sid:2;)'
    )
    device = start(lab, rules=rules)
    _, overtaken = card.number(HARMLESS, lane=2, tenant=1)
    second = card.send(HARMFUL, unclassified=1)
    claim = card.await_claim()

    with paused(device):
        card.answer(claim, tenant=1, generation=3, client_outside=1)
        card.send_raw(overtaken)

    assert card.await_verdict(second).reason == "rule"


def test_a_stop_judges_the_frames_that_wait_for_their_turn(lab, card):
    device = start(lab)

    waiting = card.send(HARMLESS)

    assert device.process.stop() == 0
    assert card.verdicts_on(waiting) == [Verdict("pass")]


def test_status_names_the_card_and_its_deadline(lab, card):
    status = start(lab, options=()).request("status")["target"]
    assert (status["name"], status["deadline"]) == ("opennic", 250)


@pytest.mark.parametrize("mode", ["inline", "mirror"])
@pytest.mark.parametrize("ports", [BEHIND_A_CARD, BEHIND_IT], ids=["card", "switch"])
def test_a_bypass_is_asked_for_until_the_flow_stays_away(lab, card, ports, mode):
    rules = f'alert udp any any -> any any (content:"harmless"; bypass; sid:2;)\n{DROP_MARKER}'
    start(lab, entry(0, IDS | {"mode": mode}), rules=rules, ports=ports)

    for frame in HARMLESS, HARMFUL:
        verdict = card.judge(frame, wants_verdict=int(mode == "inline"))
        is_handed_back = ports == BEHIND_IT and mode == "inline"
        assert verdict == Verdict("bypass_flow", frame=frame if is_handed_back else b"")


def test_a_pinhole_is_asked_for_before_its_announcement_is_passed(lab, card):
    start(lab)
    connection = Connection(OUTSIDE, INSIDE)
    for frame, from_outside in zip(connection.open(), (1, 0, 1), strict=True):
        card.judge(frame, from_outside=from_outside)

    for line, side in zip(FTP_DIALOGUE, cycle([Side.SERVER, Side.CLIENT])):
        frame = connection.segment(side, Flag.ACK, line)
        last = card.send(frame, from_outside=int(side == Side.CLIENT))
        card.await_verdict(last)

    assert [it.kind for it in card.verdicts_on(last)] == ["expect", "pass"]

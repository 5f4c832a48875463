"""The soak fails for each of the things that it looks for."""

import socket
from collections.abc import Callable

import pytest

from demo.engine import RunError
from tests.live.numbered import expect
from tests.soak.judgement import MIB, Sample, floors, is_rising, miscounts
from tests.soak.transfers import carry


def half_an_hour(mebibytes: Callable[[int], float], seconds: int = 1800) -> list[Sample]:
    """Of a process of 100 MiB that compiles every five seconds."""
    sizes = (100 + 30 * (second % 5 == 0) + mebibytes(second) for second in range(seconds))
    return [Sample(second, int(size * MIB)) for second, size in enumerate(sizes)]


@pytest.mark.parametrize(
    ("mebibytes", "rises"),
    [
        pytest.param(lambda _: 0, False, id="flat"),
        pytest.param(lambda second: min(second, 100), False, id="warming-up"),
        pytest.param(lambda second: 6 * (second > 1000), False, id="one-small-step"),
        pytest.param(lambda second: second / 150, True, id="7-kib-a-second"),
        pytest.param(lambda second: 4 * (second // 400), True, id="steps"),
        pytest.param(lambda second: max(0, second - 1000) / 10, True, id="late"),
    ],
)
def test_memory_rises_if_its_floor_does(mebibytes, rises):
    assert is_rising(floors(half_an_hour(mebibytes))) == rises


def test_a_short_run_is_not_taken_for_a_flat_one():
    assert floors(half_an_hour(lambda second: second, seconds=60)) is None


@pytest.mark.parametrize("arrived", ["13", "132", "112", "12"])
def test_a_datagram_that_is_lost_late_or_doubled_is_a_failure(arrived):
    sender, receiver = socket.socketpair(type=socket.SOCK_DGRAM)
    with sender, receiver:
        receiver.settimeout(0.01)
        for digit in arrived:
            sender.send(digit.encode())
        with pytest.raises(RunError, match=r"in place of|lost"):
            expect(receiver, [b"1", b"2", b"3"], "the flow")


def test_a_transfer_that_differs_is_a_failure():
    sender, receiver = socket.socketpair()
    with sender, receiver:
        carry(sender, receiver, b"whole")
        sender.send(b"x")
        with pytest.raises(RunError, match="other ones"):
            carry(sender, receiver, b"shifted")


@pytest.mark.parametrize(
    "wrong",
    [
        {"dropped": {"drop.policy": 5, "drop.ring": 1}},
        {"dropped": {"drop.policy": 4}},
        {"not_inspected": {"open.overload": 1}},
        {"alerts": 4},
    ],
)
def test_a_loss_that_only_the_counters_show_is_a_failure(wrong):
    right = {"dropped": {"drop.policy": 5}, "not_inspected": {"decode.not_ip": 2}, "alerts": 5}
    assert not miscounts(right, 5)
    assert len(miscounts(right | wrong, 5)) == 1

"""A steady load of numbered datagrams, of which each must arrive, once and in its place."""

import socket
import threading

from demo.engine import RunError
from tests.live import traffic
from tests.live.lab import NEIGHBOUR, SERVER, SERVER6, Lab

PORTS = range(9000, 9002)
# One datagram of each round goes here, where none may arrive.
FORBIDDEN_PORT = 9100
# One datagram of each round carries this.
PROBE = b"which-rules"

_BURST = 40


def expect(receiver: socket.socket, datagrams: list[bytes], name: str) -> None:
    for expected in datagrams:
        try:
            arrived = receiver.recv(100)
        except TimeoutError:
            raise RunError(f"{name} lost {expected!r}") from None
        if arrived != expected:
            raise RunError(f"{name} got {arrived!r} in place of {expected!r}")


class NumberedLoad:
    """At most two rounds are on their way at a time. So it stays below any capacity, and it slows
    down when the machine is busy."""

    def __init__(self, lab: Lab) -> None:
        addresses = SERVER, NEIGHBOUR, SERVER6
        self._flows = [traffic.udp(lab, port, address) for address in addresses for port in PORTS]
        self.forbidden = traffic.udp(lab, FORBIDDEN_PORT)
        self.rounds = 0
        # Beyond this many datagrams it slows down, to leave the processor to whoever is behind.
        self.hurry_until = 0
        self._is_over = threading.Event()

    @property
    def delivered(self) -> int:
        return self.rounds * _BURST * len(self._flows)

    def run(self) -> None:
        for ends in self._flows:
            ends.converse()
        self._send(0)
        while not self._is_over.wait(0 if self.delivered < self.hurry_until else 0.01):
            self._send(self.rounds + 1)
            self._receive()
        self._receive()

    def stop(self) -> None:
        self._is_over.set()

    @staticmethod
    def _burst(round_number: int, flow: int) -> list[bytes]:
        first = round_number * _BURST
        burst = [b"%d" % number for number in range(first, first + _BURST)]
        if flow == 0:
            burst[0] += b" " + PROBE
        return burst

    def _send(self, round_number: int) -> None:
        self.forbidden.client.send(b"forbidden")
        for flow, (client, _) in enumerate(self._flows):
            for datagram in self._burst(round_number, flow):
                client.send(datagram)

    def _receive(self) -> None:
        for flow, (_, server) in enumerate(self._flows):
            expect(server, self._burst(self.rounds, flow), f"flow {flow}")
        self.rounds += 1

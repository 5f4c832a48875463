"""A steady load of TCP: each round on a new connection, and on one that is never closed."""

import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from demo.engine import RunError
from tests.live import traffic
from tests.live.lab import NEIGHBOUR, SERVER, SERVER6, Lab
from tests.live.process import PATIENCE

_PORT = 7000
_ADDRESSES = SERVER, NEIGHBOUR, SERVER6
# The engine's pools keep as many blocks as they have ever needed at once. With many small transfers
# they get there during the warm-up, where rare large ones would look like a leak.
_MOST_BYTES = 100_000
_PAUSE = 0.02


def carry(sender: socket.socket, receiver: socket.socket, data: bytes) -> None:
    """Fails unless exactly `data` is what arrives next."""
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(sender.sendall, data)
        arrived = bytearray()
        try:
            while len(arrived) < len(data) and (more := receiver.recv(len(data) - len(arrived))):
                arrived += more
            sending.result()
        except OSError as error:
            raise RunError(f"a transfer ended after {len(arrived):,} bytes: {error}") from None
    if arrived != data:
        raise RunError(f"a transfer of {len(data):,} bytes arrived as {len(arrived):,} other ones")


class Transfers:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._listener = lab.server.socket(socket.AF_INET6)
        self._listener.bind(("::", _PORT))
        self._listener.listen()
        client = traffic.connect(lab, _PORT)
        self._lasting = traffic.Ends(client, lab.server.own(self._listener.accept()[0]))
        self.connections = self.bytes = 0
        self._is_over = threading.Event()

    def run(self) -> None:
        chance = random.Random(1)
        while not self._is_over.wait(_PAUSE):
            request, reply = (chance.randbytes(chance.randint(1, n)) for n in (2000, _MOST_BYTES))
            # Not the lab's own sockets, which it would keep to the end.
            with self._lab.client.entered():
                client = socket.create_connection((chance.choice(_ADDRESSES), _PORT), PATIENCE)
            with client, self._listener.accept()[0] as server:
                server.settimeout(PATIENCE)
                for ends in traffic.Ends(client, server), self._lasting:
                    carry(ends.client, ends.server, request)
                    carry(ends.server, ends.client, reply)
                    self.bytes += len(request) + len(reply)
                # The end that closes first is the one that keeps the port from being used again.
                client.shutdown(socket.SHUT_WR)
                if server.recv(1):
                    raise RunError("more has arrived than was sent")
            self.connections += 1

    def stop(self) -> None:
        self._is_over.set()

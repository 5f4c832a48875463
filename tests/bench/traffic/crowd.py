"""Flows that exchange one message each way and then stay open, as those of idle phones do.

Half are TCP and half UDP. A thousand conversations are built, and each is copied between many
pairs of hosts, which is quick enough for a million.
"""

import random
from collections.abc import Iterator

from demo.messages import dns_query, http_request, http_response, tls_client_hello, with_length
from demo.packets import Connection, Endpoint, Flag, Message, Side, TimedFrame, udp_flow
from tests.bench.traffic import attacks

CONVERSATIONS = 1000

_STEPS = 5
_MICROSECONDS_APART = 2
# Longer than any flow is kept.
_PAUSE = 700 * 10**6
_ADDRESSES = slice(26, 34)
_HOME, _OUTSIDE = (Endpoint.parse(first).address for first in ("10.0.0.1", "100.64.16.1"))


def flows(copies: int, waves: int = 1) -> Iterator[TimedFrame]:
    """The same packets for any number of waves. A wave's flows expire before the next begins."""
    rng = random.Random(1)
    conversations = [_conversation(number, rng) for number in range(CONVERSATIONS)]
    # A checksum is a sum modulo 65,535, so these moves of the two addresses leave it right.
    moves = [(copy, 65535 * rng.randrange(60) - copy) for copy in range(copies)]
    shifts = [((out << 32) + back, (back << 32) + out) for out, back in moves]
    now = 0
    for wave in range(waves):
        for step in range(-_STEPS, 0):
            frames = [
                frame
                for conversation in conversations
                if -step <= len(conversation)
                for frame in _copies(conversation[step], shifts[wave::waves])
            ]
            # In no order, so that no table is walked from end to end.
            rng.shuffle(frames)
            for frame in frames:
                now += _MICROSECONDS_APART
                yield now, frame
        now += _PAUSE


def _copies(frame: bytes, shifts: list[tuple[int, int]]) -> list[bytes]:
    head, tail = frame[: _ADDRESSES.start], frame[_ADDRESSES.stop :]
    addresses = int.from_bytes(frame[_ADDRESSES])
    side = Side.CLIENT if frame[_ADDRESSES.start] == _HOME.packed[0] else Side.SERVER
    return [head + (addresses + shift[side]).to_bytes(8) + tail for shift in shifts]


def _conversation(number: int, rng: random.Random) -> list[bytes]:
    is_tcp = number % 2 == 0
    port, question, answer = (_over_tcp if is_tcp else _over_udp)(number // 2, rng)
    client = Endpoint(_HOME + number * 4099, rng.randrange(32768, 61000))
    server = Endpoint(_OUTSIDE + rng.randrange(50_000), port)
    messages = [Message(Side.CLIENT, question), Message(Side.SERVER, answer)]
    if not is_tcp:
        return list(udp_flow(client, server, messages))
    connection = Connection(client, server)
    opening = list(connection.open())
    return opening + [connection.segment(m.side, Flag.ACK | Flag.PSH, m.data) for m in messages]


def _over_tcp(number: int, rng: random.Random) -> tuple[int, bytes, bytes]:
    """A tenth are HTTP and a fifth TLS; the rest are heartbeats of push services."""
    name = b"host%d.example.com" % number
    if number % 10 == 0:
        agent = attacks.AGENT if number == 0 else b"Mozilla/5.0"
        return 80, http_request(b"/poll?id=%d" % number, name, agent), http_response(b"{}")
    if number % 10 < 3:
        return 443, tls_client_hello(name), b"\x16\x03\x03" + with_length(2, _server_hello(rng))
    return rng.choice((5223, 5228, 4244, 7275)), _opaque(rng), _opaque(rng)


def _over_udp(number: int, rng: random.Random) -> tuple[int, bytes, bytes]:
    """A fifth are DNS; the rest are those of games and tunnels."""
    if number % 5 == 0:
        query = dns_query(attacks.QUERY if number == 0 else b"host%d.example.com" % number, number)
        record = b"\xc0\x0c\0\1\0\1\0\0\1\0\0\4\xc0\0\2\1"
        return 53, query, query[:2] + b"\x81\x80\0\1\0\1" + query[8:] + record
    answer = attacks.DATAGRAM if number == 1 else _opaque(rng)
    return rng.choice((3074, 9993, 27015, 51820)), _opaque(rng), answer


def _server_hello(rng: random.Random) -> bytes:
    return b"\x02" + with_length(3, b"\x03\x03" + rng.randbytes(32) + b"\0\xc0\x2f\0\0\0")


def _opaque(rng: random.Random) -> bytes:
    return rng.randbytes(rng.randrange(16, 64))

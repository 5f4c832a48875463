"""Downloads over a bad path. The receiver's ACKs are those that a real one would send."""

import random
from collections.abc import Iterator

from demo.messages import http_request, http_response
from demo.packets import MSS, Connection, Endpoint, Flag, Side
from tests.bench.traffic import attacks
from tests.bench.traffic.content import Body
from tests.bench.traffic.turns import in_turns

# The share of segments that meets each fate, and by how many segments they are then late.
_OVERTAKEN, _OVERTAKEN_BY = 0.20, 8
_LOST, _RESENT_AFTER = 0.02, 30
_REPEATED = 0.01
_AT_ONCE, _RESPONSES = 100, 8


def downloads(bodies: list[Body], connections: int) -> Iterator[bytes]:
    """Each fetches eight bodies. One in five ends with an attack, which a segment's end cuts."""
    rng = random.Random(1)
    return in_turns((_connection(number, bodies, rng) for number in range(connections)), _AT_ONCE)


def _connection(number: int, bodies: list[Body], rng: random.Random) -> Iterator[bytes]:
    client = Endpoint(Endpoint.parse("10.0.0.1").address + number, rng.randrange(32768, 61000))
    server = Endpoint(Endpoint.parse("198.18.0.1").address + number % 50, 80)
    connection = Connection(client, server)
    yield from connection.open()
    for turn in range(1, _RESPONSES + 1):
        kind, data = rng.choice(bodies)
        if turn == _RESPONSES and number % 5 == 0:
            beyond = len(http_response(data, kind)) % MSS + 4
            data = data[:-beyond] + rng.choice(attacks.IN_BODIES)
        yield from connection.send(Side.CLIENT, http_request(b"/assets/%d" % rng.getrandbits(20)))
        yield from _deliver(connection, http_response(data, kind), rng)
    yield from connection.close()


def _deliver(connection: Connection, data: bytes, rng: random.Random) -> Iterator[bytes]:
    # acks[n] is the answer of a receiver that has the first n segments.
    segments, acks = [], [connection.segment(Side.CLIENT, Flag.ACK)]
    for at in range(0, len(data), MSS):
        segments.append(connection.segment(Side.SERVER, Flag.ACK, data[at : at + MSS]))
        acks.append(connection.segment(Side.CLIENT, Flag.ACK))
    arrived, whole = set(), 0
    for index in _arrivals(len(segments), rng):
        in_turn = index == whole
        arrived.add(index)
        while whole in arrived:
            whole += 1
        yield segments[index]
        # Only a segment in its turn, with no hole before or behind it, may wait for its ACK.
        if not in_turn or len(arrived) > index + 1 or whole % 2 == 0 or whole == len(segments):
            yield acks[whole]


def _arrivals(count: int, rng: random.Random) -> list[int]:
    times: list[tuple[float, int]] = []
    for index in range(count):
        fate, delay = rng.random(), 0.0
        if fate < _LOST:
            delay = _RESENT_AFTER
        elif fate < _LOST + _OVERTAKEN:
            delay = rng.uniform(1, _OVERTAKEN_BY)
        elif fate > 1 - _REPEATED:
            times.append((index + _RESENT_AFTER, index))
        times.append((index + delay, index))
    return [index for _, index in sorted(times)]

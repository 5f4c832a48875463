"""A request that matches a drop rule never reaches the server, and nothing else suffers."""

import contextlib
import hashlib
import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.packets import Endpoint, Flag
from tests.live import traffic
from tests.live.conftest import with_and_without_offloads
from tests.live.device import Agent
from tests.live.lab import CLIENT_MAC, NEIGHBOUR, SERVER, SERVER6, Lab, curl_command
from tests.live.policies import DROP_MARKER, INSPECT_ALL, MARKER, PATIENT
from tests.live.traffic import PHANTOM_CLIENT, Tap, tcp_frame

pytestmark = pytest.mark.xdp("long")

RULES = f"""{DROP_MARKER}
drop http any any -> any any (msg:"uri"; http.uri; content:"/secret"; sid:2;)"""
# The first is caught in the stream, and the second only once its URI has been decoded.
ATTACKS = [
    b"GET /public HTTP/1.1\r\nHost: the-marker\r\n\r\n",
    b"GET /s%65cret HTTP/1.1\r\nHost: a-web-site\r\n\r\n",
]
HARMLESS = b"GET /public HTTP/1.1\r\nHost: the-market\r\n\r\n"

Pieces = list[tuple[int, bytes]]


@pytest.fixture
def device(lab: Lab) -> Agent:
    lab.write("www/public", "public\n")
    lab.write("www/secret", "secret\n")
    lab.start_nginx()
    return Agent(lab, INSPECT_ALL, *PATIENT, rules=RULES)


@contextlib.contextmanager
def downloads_beside(lab: Lab) -> Iterator[None]:
    """Keeps a download going, and checks every copy."""
    content = random.Random(1).randbytes(8 << 20)
    lab.write("www/large", content)
    is_over = threading.Event()

    def download() -> None:
        for _ in range(1000):
            done = lab.curl(f"http://{NEIGHBOUR}/large", "--output", "copy", "--limit-rate", "40M")
            assert done.returncode == 0, done.stderr
            copy = (lab.folder / "copy").read_bytes()
            assert hashlib.sha256(copy).digest() == hashlib.sha256(content).digest()
            if is_over.is_set():
                return

    with ThreadPoolExecutor() as pool:
        downloads = pool.submit(download)
        try:
            yield
        finally:
            is_over.set()
        downloads.result()


def served(lab: Lab) -> list[str]:
    """The URIs of the small requests that nginx has answered."""
    lines = [line.split() for line in (lab.folder / "access.log").read_text().splitlines()]
    return [words[6] for words in lines if words[8:9] == ["200"] and words[6] != "/large"]


def streams(tap: Tap) -> dict[int, bytes]:
    """By client port, the bytes that have reached the server, up to the first hole."""
    first: dict[int, int] = {}
    arrived: dict[int, dict[int, int]] = {}
    for (port, _), seq, flags, data in tap.segments():
        if Flag.SYN in flags:
            first[port], arrived[port] = seq + 1, {}
        elif port in first:
            arrived[port].update(enumerate(data, (seq - first[port]) % 2**32))
    ends = {port: min(set(range(len(got) + 1)) - set(got)) for port, got in arrived.items()}
    return {port: bytes(arrived[port][at] for at in range(end)) for port, end in ends.items()}


def assert_none_arrived(tap: Tap, ports: list[int]) -> None:
    arrived = streams(tap)
    for port in ports:
        assert MARKER not in arrived[port]
        assert b"cret HTTP/1.1\r\n" not in arrived[port]


@with_and_without_offloads
def test_however_a_request_is_split_or_resent(lab: Lab, device: Agent) -> None:
    tap = Tap(lab.server, ignoring=NEIGHBOUR)
    with downloads_beside(lab):
        splits = [
            (traffic.connect(lab, 80, address), request[:at], request[at:])
            for address in (SERVER, SERVER6)
            for request in (HARMLESS, *ATTACKS)
            for at in range(len(request))
        ]
        for client, head, _ in splits:
            client.sendall(head)
        for client, _, tail in splits:
            client.sendall(tail)
        attackers = [client for client, head, tail in splits if head + tail != HARMLESS]
        for client, head, tail in splits:
            if head + tail == HARMLESS:
                assert client.recv(1000).startswith(b"HTTP/1.1 200")
        for client in attackers:
            traffic.await_retransmission(client)

    device.await_count("dropped", "drop.rule", at_least=len(attackers))
    assert device.count("dropped", "drop.flow") > 0
    assert device.process.stop() == 0
    assert served(lab) == ["/public"] * 2 * len(HARMLESS)
    assert_none_arrived(tap, [client.getsockname()[1] for client in attackers])
    assert [e["alert"]["action"] for e in device.events()] == ["blocked"] * len(attackers)


def cuttings(request: bytes, seed: int) -> Iterator[Pieces]:
    """Ways to send it, each a list of offsets and bytes."""
    single = [(at, request[at : at + 1]) for at in range(len(request))]
    yield single
    yield single[::-1]
    yield [(0, request[:end]) for end in range(1, len(request) + 1)]
    chance = random.Random(seed)
    for _ in range(12):
        pieces = [
            (at, request[at : at + chance.randint(4, 12)]) for at in range(0, len(request), 4)
        ]
        chance.shuffle(pieces)
        yield pieces


class RawClient:
    """Talks to the real server, in segments of the test's choosing."""

    def __init__(self, lab: Lab) -> None:
        lab.server.ip(f"neighbour add {PHANTOM_CLIENT} lladdr {CLIENT_MAC} dev eth0")
        self.tap = Tap(lab.client, ignoring=NEIGHBOUR)
        self._port = 1024

    def send(self, pieces: Pieces) -> int:
        """Sends them twice over on a new connection, whose port it returns."""
        self._port += 1
        ends = Endpoint.parse(f"{PHANTOM_CLIENT}:{self._port}"), Endpoint.parse(f"{SERVER}:80")
        # The sequence numbers wrap within the request.
        first = 2**32 - 20
        self.tap.send([tcp_frame(*ends, first - 1, 0, Flag.SYN)])
        answer = self.tap.await_segment(lambda s: s.ports == (80, self._port), "a SYN-ACK")
        self.tap.send(
            tcp_frame(*ends, first + at, answer.seq + 1, Flag.ACK, data)
            for at, data in [(0, b""), *pieces, *pieces]
        )
        return self._port

    def await_success(self, port: int) -> None:
        self.tap.await_segment(
            lambda s: s.ports == (80, port) and s.data.startswith(b"HTTP/1.1 200"), "a response"
        )


@with_and_without_offloads
def test_byte_by_byte_out_of_order_and_overlapping(lab: Lab, device: Agent) -> None:
    tap, client = Tap(lab.server, ignoring=NEIGHBOUR), RawClient(lab)
    with downloads_beside(lab):
        harmless = [client.send(pieces) for pieces in cuttings(HARMLESS, seed=1)]
        attacks = [client.send(pieces) for attack in ATTACKS for pieces in cuttings(attack, seed=2)]
        for port in harmless:
            client.await_success(port)

    device.await_count("dropped", "drop.rule", at_least=len(attacks))
    assert device.process.stop() == 0
    assert served(lab) == ["/public"] * len(harmless)
    assert_none_arrived(tap, attacks)


def test_an_overlap_cannot_swap_inspected_bytes_for_others(lab: Lab, device: Agent) -> None:
    tap, client = Tap(lab.server, ignoring=NEIGHBOUR), RawClient(lab)
    # Behind a hole, where the server might still prefer the second version.
    at = HARMLESS.index(b"market") + 5
    port = client.send([(4, HARMLESS[4:]), (at, b"r"), (0, HARMLESS[:4])])
    device.await_count("dropped", "drop.conflict")
    assert device.process.stop() == 0
    assert HARMLESS.startswith(streams(tap)[port])
    assert b"r" not in [segment.data for segment in tap.segments()]


@with_and_without_offloads
@pytest.mark.xdp("always")
def test_a_download_is_cut_before_a_match_at_its_end(lab: Lab, device: Agent) -> None:
    content = random.Random(1).randbytes(20 << 20)
    lab.write("www/tainted", content + MARKER)
    curl = lab.client.start(*curl_command(f"http://{SERVER}/tainted", "-N", "--output", "copy"))
    device.await_alert(1)
    device.await_count("dropped", "drop.flow")
    curl.stop()
    copy = (lab.folder / "copy").read_bytes()
    assert len(copy) > 10 << 20 and (content + MARKER[:-1]).startswith(copy)


def test_fragments_of_a_matching_datagram_never_add_up(lab: Lab, device: Agent) -> None:
    for address in SERVER, SERVER6:
        ends = traffic.udp(lab, 9000, address)
        ends.deliver(bytes(5000))
        # The marker lies across the end of the first fragment.
        ends.client.send(bytes(1467 if address == SERVER else 1435) + MARKER + bytes(3000))
        after = traffic.udp(lab, 9001, address)
        after.deliver(bytes(5000))
        device.await_count("dropped", "drop.rule", at_least=1 if address == SERVER else 2)
        assert traffic.waiting(ends.server) == b""

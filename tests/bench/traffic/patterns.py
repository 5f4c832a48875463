"""Traffic that is nothing but the rules' fast patterns, each in the buffer where its rule looks.

A prefilter then spares an engine little, and most candidates fail when they are evaluated. A
pattern that is a whole match by itself is left out: it would measure the writing of alerts. Others
still complete each other's rules now and then.
"""

import random
import re
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from demo.messages import dns_query, http_message, tls_client_hello
from demo.packets import Endpoint, Message, Side, tcp_flow, udp_flow
from tests.bench.fast_patterns import Pattern
from tests.bench.traffic import attacks
from tests.bench.traffic.turns import in_turns
from tests.rulehits.rule import PAYLOAD

_HOME, _OUTSIDE = (Endpoint.parse(first).address for first in ("10.0.0.1", "198.18.0.1"))
_AT_ONCE = 200
_NAME, _HEADER_VALUE = rb"[\w.-]{1,100}", rb"[ -~]+"
# What a buffer can carry. The others take any bytes.
_FITTING = {
    "dns.query": _NAME,
    "tls.sni": _NAME,
    "http.host": _NAME,
    "http.user_agent": _HEADER_VALUE,
    "http.cookie": _HEADER_VALUE,
    "http.header": _HEADER_VALUE,
}


class _Writer:
    def __init__(self, patterns: list[Pattern], rng: random.Random) -> None:
        self._rng = rng
        self._pools: dict[str, list[bytes]] = {}
        sufficient = {pattern.data.lower() for pattern in patterns if pattern.suffices}
        for pattern in patterns:
            data = pattern.data.strip(b"\r\n") if pattern.buffer == "http.header" else pattern.data
            fits = re.fullmatch(_FITTING.get(pattern.buffer, rb"(?s).+"), data)
            if fits and pattern.data.lower() not in sufficient:
                self._pools.setdefault(pattern.buffer, []).append(data)
        self._ports = [pattern.port for pattern in patterns if pattern.buffer == PAYLOAD]

    def _text(self, buffer: str, count: int) -> bytes:
        return b" ".join(self._rng.choices(self._pools.get(buffer, [b"none"]), k=count))

    def _name(self, buffer: str) -> bytes:
        """Most names are to match at the end, so here they are followed by another."""
        return self._text(buffer, 1).strip(b".") + b".example.net"

    def _port(self) -> int:
        named = self._rng.choice(self._ports or [None])
        return named or self._rng.randrange(1024, 32768)

    def _exchange(self, attack: bytes) -> Iterator[Message]:
        uri = quote_from_bytes(self._text("http.uri", 4), "/?&=:;,+").encode()
        upload = self._text("http.request_body", 20) if self._rng.random() < 0.3 else b""
        headers = [
            (b"Host", self._name("http.host")),
            (b"User-Agent", attacks.AGENT if attack else self._text("http.user_agent", 2)),
            (b"Cookie", self._text("http.cookie", 2)),
            (b"X-Note", self._text("http.header", 3)),
            *[(b"Content-Length", b"%d" % len(upload))] * bool(upload),
        ]
        line = b"%s /%s HTTP/1.1" % (b"POST" if upload else b"GET", uri.lstrip(b"/"))
        yield Message(Side.CLIENT, http_message(line, headers, upload))
        page = self._text("http.response_body", 100) + attack
        headers = [(b"Content-Type", b"text/html"), (b"Content-Length", b"%d" % len(page))]
        headers.append((b"X-Note", self._text("http.header", 3)))
        yield Message(Side.SERVER, http_message(b"HTTP/1.1 200 OK", headers, page))

    def flow(self, number: int) -> Iterator[bytes]:
        """Of ten: two of HTTP, one each of raw TCP and UDP, two of TLS and four of DNS."""
        kind, inbound = number % 10, number // 10 % 4 == 3
        hosts = [_HOME + number, _OUTSIDE + number][:: -1 if inbound else 1]
        client = Endpoint(hosts[0], self._rng.randrange(32768, 61000))
        if kind < 2:
            attack = self._rng.choice(attacks.IN_BODIES) if number % 200 == 0 else b""
            messages = [message for each in (b"", b"", attack) for message in self._exchange(each)]
            return tcp_flow(client, Endpoint(hosts[1], 80), messages)
        if kind < 4:
            messages = [Message(side, self._text(PAYLOAD, 30)) for side in list(Side) * 2]
            carry = tcp_flow if kind == 2 else udp_flow
            return carry(client, Endpoint(hosts[1], self._port()), messages)
        if kind < 6:
            hello = Message(Side.CLIENT, tls_client_hello(self._name("tls.sni")))
            return tcp_flow(client, Endpoint(hosts[1], 443), [hello])
        query = Message(Side.CLIENT, dns_query(self._name("dns.query"), number % 65536))
        return udp_flow(client, Endpoint(hosts[1], 53), [query])


def flows(patterns: list[Pattern], count: int) -> Iterator[bytes]:
    writer = _Writer(patterns, random.Random(1))
    return in_turns((writer.flow(number) for number in range(count)), _AT_ONCE)

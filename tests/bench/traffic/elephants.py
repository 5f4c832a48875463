"""One connection that carries `count` times 64 KiB to a client in the home network."""

import functools
import gzip
import random
import struct
from collections.abc import Iterator

from demo.messages import http_message, http_request, http_response, with_length
from demo.packets import Endpoint, Message, Side, tcp_flow
from tests.bench.traffic import attacks
from tests.bench.traffic.content import BODY_SIZE, Body

_CLIENT = Endpoint.parse("10.0.0.1:49152")
_CHUNK = 8192


def web(bodies: list[Body], count: int, compressed: bool) -> Iterator[bytes]:
    """Keep-alive HTTP. Compressed, it is text alone, in chunks of gzip as nginx sends it."""
    rng, encode = random.Random(1), functools.cache(_gzip_response if compressed else _response)
    texts = [body for body in bodies if body.is_text]
    planted = attacks.spread(attacks.IN_BODIES * 4, count)

    def messages() -> Iterator[Message]:
        for n in range(count):
            uri, body = b"/assets/%d" % n, rng.choice(texts if compressed else bodies)
            request = http_request(uri)
            if n in planted:
                request = http_request(uri, attacks.HOST, attacks.AGENT)
                body = Body(b"text/html", rng.choice(texts).data + planted[n])
            yield Message(Side.CLIENT, request)
            yield Message(Side.SERVER, encode(body))

    return tcp_flow(_CLIENT, Endpoint.parse("198.18.0.1:80"), messages())


def backup(bodies: list[Body], count: int) -> Iterator[bytes]:
    """No known protocol: blocks of files, of a database and of ciphertext, and a few receipts."""
    rng = random.Random(1)
    pages = [_database_pages(rng) for _ in range(min(count, 64))]
    planted = attacks.spread(attacks.IN_STREAMS * 6, count)

    def messages() -> Iterator[Message]:
        for n in range(count):
            if n % 16 == 0:
                yield Message(Side.CLIENT, b"NEXT" + n.to_bytes(8))
            block = rng.choice((rng.choice(bodies).data, rng.choice(pages), b""))
            block = block or rng.randbytes(BODY_SIZE)
            yield Message(Side.SERVER, b"DATA" + with_length(4, block + planted.get(n, b"")))

    return tcp_flow(_CLIENT, Endpoint.parse("198.18.0.1:9103"), messages())


def _response(body: Body) -> bytes:
    return http_response(body.data, body.kind)


def _gzip_response(body: Body) -> bytes:
    packed = gzip.compress(body.data, compresslevel=6, mtime=0)
    chunks = [packed[at : at + _CHUNK] for at in range(0, len(packed), _CHUNK)] + [b""]
    headers = [(b"Content-Type", body.kind), (b"Content-Encoding", b"gzip")]
    headers.append((b"Transfer-Encoding", b"chunked"))
    framed = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    return http_message(b"HTTP/1.1 200 OK", headers, framed)


def _database_pages(rng: random.Random) -> bytes:
    """Small numbers, short names and many zeros, in pages of 8 KiB that are partly full."""

    def row() -> bytes:
        name = b"customer-%d" % rng.randrange(10**6)
        return struct.pack("<QIHxxd24s", *map(rng.getrandbits, (24, 12, 3)), rng.random(), name)

    pages = (b"".join(row() for _ in range(rng.randrange(80, 170))) for _ in range(8))
    return b"".join(page.ljust(8192, b"\0") for page in pages)

"""Builds an HTTP exchange whose buffers hold given bytes."""

import gzip
import random
import re
from urllib.parse import quote_from_bytes

from demo.messages import Header, http_message
from demo.packets import Message, Side
from tests.rulehits.layout import FILLER
from tests.rulehits.near_miss import Buffers
from tests.rulehits.rule import PAYLOAD

_REQUEST_HEADERS = {
    "http.host": b"Host",
    "http.host.raw": b"Host",
    "http.user_agent": b"User-Agent",
    "http.accept": b"Accept",
    "http.accept_lang": b"Accept-Language",
    "http.accept_enc": b"Accept-Encoding",
    "http.referer": b"Referer",
    "http.cookie": b"Cookie",
}
_RESPONSE_HEADERS = {
    "http.server": b"Server",
    "http.location": b"Location",
    "http.cookie": b"Set-Cookie",
}
_COMMON_HEADERS = {
    "http.connection": b"Connection",
    "http.content_type": b"Content-Type",
    "http.content_len": b"Content-Length",
}
_USUAL_VALUES = {
    b"host": b"www.example.com",
    b"user-agent": b"Mozilla/5.0",
    b"accept": b"*/*",
    b"connection": b"keep-alive",
    b"content-type": b"text/html",
}
_BODIES = "http.request_body", "http.response_body"
_LINES = "http.request_line", "http.response_line"
_KEPT_IN_URIS = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"%#")
_REQUEST_START = re.compile(rb"(GET|POST|PUT|HEAD|OPTIONS|DELETE|PATCH|CONNECT) ")

RESPONSE_BUFFERS = {
    "http.response_body",
    "http.response_line",
    "http.stat_code",
    "http.stat_msg",
    "http.server",
    "http.location",
}


def exchange(buffers: Buffers, side: Side, rng: random.Random) -> list[Message]:
    """A request and its response. Buffers that both have go to the one that `side` sends."""
    if side is Side.CLIENT:
        # On the way to a server, file.data is an upload.
        request = {"http.request_body": buffers.get("http.response_body", b""), **buffers}
        response = {}
    else:
        own = {*_REQUEST_HEADERS, "http.uri", "http.method"} - {"http.cookie"}
        request, response = {key: buffers[key] for key in buffers if key in own}, buffers
    return [
        Message(Side.CLIENT, _message(request, Side.CLIENT, rng)),
        Message(Side.SERVER, _message(response, Side.SERVER, rng)),
    ]


def _message(buffers: Buffers, side: Side, rng: random.Random) -> bytes:
    """Builds one message. A rule's raw contents are often there already; else they go in too."""
    raw = buffers.get(PAYLOAD, b"")
    message = _compose(buffers, side, rng, encode=not raw)
    if raw in message:
        return message
    head, blank, body = raw.partition(b"\r\n\r\n")
    if _REQUEST_START.match(raw) or raw.startswith(b"HTTP/1."):
        extra = {"http.start": head, _BODIES[side]: body}
    elif (blank or b"\r\n" in raw) and "http.header" not in buffers:
        extra = {"http.last_headers": head, _BODIES[side]: body}
    elif b"?" in buffers.get("http.uri", b"") and not raw.strip(_KEPT_IN_URIS):
        extra = {"http.uri": buffers["http.uri"] + raw}
    else:
        extra = {_BODIES[side]: raw}
    extra[_BODIES[side]] = buffers.get(_BODIES[side], b"") + extra.get(_BODIES[side], b"")
    return _compose({**buffers, **extra}, side, rng, encode=False)


def _compose(buffers: Buffers, side: Side, rng: random.Random, encode: bool) -> bytes:
    body = buffers.get(_BODIES[side], b"")
    line, block = _first_line(buffers, side, bool(body)), b""
    if start := buffers.get("http.start"):
        head, _, rest = start.partition(b"\r\n")
        if _REQUEST_START.match(head) or b" HTTP/1" in head or head.startswith(b"HTTP/"):
            line, block = _whole_line(head, line, side), rest
        else:
            block = start
    blocks = (buffers.get(key) for key in ("http.header", "http.header.raw", "http.last_headers"))
    headers = [header for text in (block, *blocks) if text for header in _header_lines(text)]

    named = (_RESPONSE_HEADERS if side is Side.SERVER else _REQUEST_HEADERS) | _COMMON_HEADERS
    wanted = {name: buffers[key] for key, name in named.items() if key in buffers}
    free = not headers and not {"http.header_names", "http.content_len"} & buffers.keys()
    if body and free and encode and side is Side.SERVER:
        body = _encode_body(body, wanted, rng)
    if (body or side is Side.SERVER) and b"Transfer-Encoding" not in wanted:
        wanted.setdefault(b"Content-Length", b"%d" % len(body))
    if side is Side.CLIENT and "http.header_names" not in buffers:
        wanted = {b"Host": _USUAL_VALUES[b"host"], **wanted}

    headers = [(n, wanted.get(n, v) if v == _usual_value(n) else v) for n, v in headers]
    present = {name.lower() for name, _ in headers}
    missing = [(name, value) for name, value in wanted.items() if name.lower() not in present]
    headers = missing + headers if "http.last_headers" in buffers else headers + missing
    if (names := buffers.get("http.header_names", b"")).strip():
        headers = _in_order(names, headers)
    return http_message(line, *_agree_on_length(headers, body))


def _first_line(buffers: Buffers, side: Side, has_body: bool) -> bytes:
    version = buffers.get("http.protocol", b"HTTP/1.1")
    if side is Side.SERVER:
        parts = version, buffers.get("http.stat_code", b"200"), buffers.get("http.stat_msg", b"OK")
    else:
        uri = quote_from_bytes(buffers.get("http.uri", b"/"), _KEPT_IN_URIS).encode()
        if raw := buffers.get("http.uri.raw"):
            uri = raw if uri in raw else uri + raw
        parts = buffers.get("http.method", b"POST" if has_body else b"GET"), uri, version
    usual = b" ".join(parts)
    return _whole_line(buffers[_LINES[side]], usual, side) if _LINES[side] in buffers else usual


def _whole_line(piece: bytes, usual: bytes, side: Side) -> bytes:
    """Completes a piece of a first line with the parts of the usual one that it lacks."""
    if piece in usual:
        return usual
    if side is Side.SERVER:
        return piece if piece.startswith(b"HTTP/") else b"HTTP/1.1 " + piece.lstrip()
    method, uri = usual.split(b" ")[:2]
    if not re.match(rb"[A-Za-z]+ (?!HTTP/)", piece):
        piece = (
            method + b" " + (b"" if piece.lstrip().startswith(b"/") else uri) + piece.lstrip(b" ")
        )
    if piece.endswith((b" HTTP/1.", b" HTTP/1", b" HTTP/", b" HTTP")):
        return piece.rpartition(b" ")[0] + b" HTTP/1.1"
    return piece if b" HTTP/" in piece else piece.removesuffix(b" ") + b" HTTP/1.1"


def _header_lines(text: bytes) -> list[Header]:
    """Makes whole headers of text that may begin and end in the middle of one."""
    headers = []
    for index, line in enumerate(text.split(b"\r\n")):
        if parts := re.fullmatch(rb"([\w-]+):(?: |$)(.*)", line, re.DOTALL):
            headers.append((parts[1], parts[2] or _usual_value(parts[1])))
        elif index and re.fullmatch(rb"[\w-]+", line):
            headers.append((line, _usual_value(line)))
        elif line:
            headers.append((b"X-Pad%d" % index, line))
    return headers


def _usual_value(name: bytes) -> bytes:
    return _USUAL_VALUES.get(name.lower(), FILLER)


def _in_order(names: bytes, headers: list[Header]) -> list[Header]:
    """The headers that `names` lists, in its order, and the others at whichever end is open."""
    others = {name.lower(): (name, value) for name, value in headers}
    listed = []
    for index, name in enumerate(names.strip(b"\r\n").split(b"\r\n")):
        name = name or b"X-Gap%d" % index
        listed.append((name, others.pop(name.lower(), (name, _usual_value(name)))[1]))
    rest = list(others.values())
    return rest + listed if names.endswith(b"\r\n\r\n") else listed + rest


def _encode_body(body: bytes, headers: dict[bytes, bytes], rng: random.Random) -> bytes:
    """Now and then compresses or chunks a body, which must change nothing."""
    if rng.random() < 0.1:
        headers[b"Content-Encoding"] = b"gzip"
        body = gzip.compress(body, mtime=0)
    if rng.random() < 0.1:
        headers[b"Transfer-Encoding"] = b"chunked"
        cut = rng.randrange(len(body))
        chunks = [chunk for chunk in (body[:cut], body[cut:]) if chunk] + [b""]
        body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    return body


def _agree_on_length(headers: list[Header], body: bytes) -> tuple[list[Header], bytes]:
    """Pads the body to the Content-Length that a rule asks for, or else corrects that header."""
    for index, (name, value) in enumerate(headers):
        if name.lower() == b"content-length":
            if value.isdigit() and len(body) <= int(value) <= 100_000:
                body = body.ljust(int(value), FILLER)
            else:
                headers[index] = name, b"%d" % len(body)
    return headers, body

"""Builds the messages of HTTP, DNS and TLS."""

import struct
from collections.abc import Iterable

Header = tuple[bytes, bytes]

_TLS_1_2 = b"\x03\x03"
_TLS_RANDOM = bytes(range(64, 96))
_TLS_CIPHER = b"\xc0\x2f"  # ECDHE, RSA, AES-128-GCM
_TLS_RECORD_LIMIT = 1 << 14


def http_message(first_line: bytes, headers: Iterable[Header], body: bytes = b"") -> bytes:
    lines = [first_line, *(name + b": " + value for name, value in headers)]
    return b"\r\n".join(lines) + b"\r\n\r\n" + body


def http_request(
    uri: bytes, host: bytes = b"www.example.com", agent: bytes = b"Mozilla/5.0", body: bytes = b""
) -> bytes:
    """A GET, or with a body a POST."""
    headers = [(b"Host", host), (b"User-Agent", agent)]
    if body:
        headers.append((b"Content-Length", b"%d" % len(body)))
    return http_message(b"%s %s HTTP/1.1" % (b"POST" if body else b"GET", uri), headers, body)


def http_response(body: bytes = b"", content_type: bytes = b"text/html") -> bytes:
    headers = [(b"Content-Type", content_type), (b"Content-Length", b"%d" % len(body))]
    return http_message(b"HTTP/1.1 200 OK", headers, body)


def with_length(width: int, data: bytes) -> bytes:
    return len(data).to_bytes(width) + data


def dns_query(name: bytes, identifier: int = 0x5041) -> bytes:
    """A recursive query for an A record. A label too long for DNS becomes several."""
    labels = [part[at : at + 63] for part in name.split(b".") for at in range(0, len(part), 63)]
    question = b"".join(with_length(1, label) for label in labels) + b"\0" + b"\0\1\0\1"
    return struct.pack("!HHH6x", identifier, 0x0100, 1) + question


def _tls_handshake(kind: int, body: bytes) -> bytes:
    message = bytes([kind]) + with_length(3, body)
    return b"".join(
        b"\x16" + _TLS_1_2 + with_length(2, message[at : at + _TLS_RECORD_LIMIT])
        for at in range(0, len(message), _TLS_RECORD_LIMIT)
    )


def tls_client_hello(server_name: bytes, session_ticket: bytes = b"") -> bytes:
    extensions = b"\0\0" + with_length(2, with_length(2, b"\0" + with_length(2, server_name)))
    extensions += b"\0\x23" + with_length(2, session_ticket)
    offer = with_length(1, b"") + with_length(2, _TLS_CIPHER) + with_length(1, b"\0")
    return _tls_handshake(1, _TLS_1_2 + _TLS_RANDOM + offer + with_length(2, extensions))


def tls_server_flight(certificate: bytes) -> bytes:
    """ServerHello, Certificate and ServerHelloDone."""
    choice = with_length(1, b"") + _TLS_CIPHER + b"\0"
    return (
        _tls_handshake(2, _TLS_1_2 + _TLS_RANDOM + choice + with_length(2, b""))
        + _tls_handshake(11, with_length(3, with_length(3, certificate)))
        + _tls_handshake(14, b"")
    )

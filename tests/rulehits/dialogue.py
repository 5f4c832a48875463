"""Turns the bytes wanted in each buffer into the messages of a connection."""

import base64
import random
import re
from dataclasses import dataclass

from demo.messages import dns_query, tls_client_hello, tls_server_flight, with_length
from demo.packets import ICMP, TCP, UDP, Message, Side
from tests.rulehits import web
from tests.rulehits.certificate import certificate
from tests.rulehits.checks import UnsupportedError
from tests.rulehits.layout import FILLER
from tests.rulehits.near_miss import Buffers
from tests.rulehits.rule import PAYLOAD, Rule

_CERTIFICATE_BUFFERS = {"tls.certs", "tls.cert_subject", "tls.cert_issuer", "tls.cert_serial"}
_NAMES = {"dns.query", "tls.sni", "http.host"}
_PORTS = {"http": 80, "tls": 443, "dns": 53, "smtp": 25, "ftp": 21, "smb": 445, "ssh": 22}


def _smb_negotiation(reply: bool, parameters: bytes, data: bytes) -> bytes:
    header = b"\xffSMB\x72" + bytes(4) + bytes([0x98 if reply else 0x18]) + bytes(22)
    body = bytes([len(parameters) // 2]) + parameters + len(data).to_bytes(2, "little") + data
    return with_length(4, header + body)


def _turns(first: Side, *texts: bytes) -> list[Message]:
    return [Message(Side((first + index) % 2), text) for index, text in enumerate(texts)]


# What comes before a rule's own bytes, so that the protocol is recognised.
_OPENINGS = {
    "ftp": _turns(Side.SERVER, b"220 Ready\r\n", b"USER guest\r\n", b"331 Go on\r\n"),
    "ssh": _turns(Side.CLIENT, b"SSH-2.0-Client\r\n", b"SSH-2.0-Server\r\n"),
    "smb": _turns(
        Side.CLIENT,
        _smb_negotiation(False, b"", b"\2NT LM 0.12\0"),
        _smb_negotiation(True, bytes(34), bytes(16)),
    ),
    "smtp": _turns(
        Side.SERVER,
        b"220 mail.example.com ESMTP\r\n",
        b"EHLO client.example.com\r\n",
        b"250 mail.example.com\r\n",
        b"MAIL FROM:<a@example.com>\r\n",
        b"250 OK\r\n",
        b"RCPT TO:<b@example.com>\r\n",
        b"250 OK\r\n",
        b"DATA\r\n",
        b"354 Go on\r\n",
    ),
}


@dataclass(frozen=True)
class Dialogue:
    transport: int
    port: int | None  # the protocol's usual one
    sender: Side  # who stands on the left of the rule's header
    opening: list[Message]
    messages: list[Message]


def carry(rule: Rule, buffers: Buffers, rng: random.Random) -> Dialogue:
    families = {name.partition(".")[0] for name in buffers} - {PAYLOAD}
    if unknown := families - {"http", "dns", "tls"}:
        raise UnsupportedError(f"the {min(unknown)} buffers")
    protocol = rule.protocol if rule.protocol in _PORTS else min(families, default=rule.protocol)
    sender, payload = _sender(rule, buffers), buffers.get(PAYLOAD, b"")
    transport = {"udp": UDP, "dns": UDP, "icmp": ICMP}.get(protocol, TCP)
    opening, messages = _OPENINGS.get(protocol, []), [Message(sender, payload)]
    if ("dotprefix", "") in rule.options and rng.random() < 0.5:
        # The name itself, for which the engine must supply the dot, and not one below it.
        buffers = {
            name: data.removeprefix(FILLER + b".").removeprefix(b".") if name in _NAMES else data
            for name, data in buffers.items()
        }
    match protocol:
        case "http":
            messages = web.exchange(buffers, sender, rng)
        case "tls":
            opening, messages = _tls(buffers, sender)
        case "dns" if "dns.query" in buffers:
            query = dns_query(buffers["dns.query"], rng.getrandbits(16))
            if rule.protocol == "tcp" or rng.random() < 0.05:
                transport, query = TCP, with_length(2, query)
            messages = [Message(Side.CLIENT, query)]
        case "dns" if not rule.option("depth") and not rule.option("offset"):
            messages = [Message(sender, _padded_dns(payload, sender))]
        case "smtp" if sender is Side.CLIENT:
            messages = _turns(Side.CLIENT, _mail(buffers), b"250 OK\r\n")
        case "ftp":
            messages = [Message(sender, payload.removesuffix(b"\r\n") + b"\r\n")]
    if transport == UDP and sender is Side.SERVER:
        opening = [Message(Side.CLIENT, dns_query(b"www.example.com"))]
    return Dialogue(transport, _PORTS.get(protocol), sender, opening, messages)


def _sender(rule: Rule, buffers: Buffers) -> Side:
    if direction := re.search(r"(to|from)_(server|client)", rule.option("flow")):
        return Side.CLIENT if direction[0] in ("to_server", "from_client") else Side.SERVER
    from_server = (web.RESPONSE_BUFFERS | _CERTIFICATE_BUFFERS) & buffers.keys()
    return Side.SERVER if from_server and rule.protocol != "smtp" else Side.CLIENT


def _tls(buffers: Buffers, sender: Side) -> tuple[list[Message], list[Message]]:
    """Raw contents are a record of their own if they look like one, else part of the handshake."""
    payload = buffers.get(PAYLOAD, b"")
    is_record = payload[:2] in (b"\x15\x03", b"\x16\x03", b"\x17\x03")
    inside = {} if is_record else {sender: payload}
    hello = tls_client_hello(
        buffers.get("tls.sni", b"www.example.com"), inside.get(Side.CLIENT, b"")
    )
    chain = certificate(
        subject=buffers.get("tls.cert_subject", b"CN=www.example.com"),
        issuer=buffers.get("tls.cert_issuer", b"O=Example, CN=Example CA"),
        serial=buffers.get("tls.cert_serial", b"12:34:56"),
        raw=buffers.get("tls.certs", b"") + inside.get(Side.SERVER, b""),
    )
    handshake = _turns(Side.CLIENT, hello, tls_server_flight(chain))
    return (handshake, [Message(sender, payload)]) if is_record else ([], handshake)


def _padded_dns(padding: bytes, sender: Side) -> bytes:
    """A well-formed query or empty answer, with these bytes in an EDNS padding option."""
    message = bytearray(dns_query(b"www.example.com"))
    message[2] |= 0x80 * sender
    message[11] = 1
    option = b"\0\x0c" + with_length(2, padding)
    return bytes(message) + b"\0\0\x29\x10\0" + bytes(4) + with_length(2, option)


def _mail(buffers: Buffers) -> bytes:
    text = buffers.get(PAYLOAD, b"Subject: Hello")
    if attachment := buffers.get("http.response_body"):
        text += (
            b'\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="part"\r\n\r\n'
            b'--part\r\nContent-Disposition: attachment; filename="file"\r\n'
            b"Content-Transfer-Encoding: base64\r\n\r\n%s--part--"
        ) % base64.encodebytes(attachment).replace(b"\n", b"\r\n")
    return text + b"\r\n.\r\n"

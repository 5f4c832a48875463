"""Builds an X.509 certificate in DER. It is well formed; its key and signature are not real."""

import re

_INTEGER, _BITS, _OCTETS, _NULL, _OID, _UTF8, _TIME = 2, 3, 4, 5, 6, 12, 23
_SEQUENCE, _SET, _VERSION, _EXTENSIONS = 0x30, 0x31, 0xA0, 0xA3

_PKCS = bytes.fromhex("2a864886f70d01")
_ATTRIBUTES = {
    b"CN": b"\x55\x04\x03",
    b"serialNumber": b"\x55\x04\x05",
    b"C": b"\x55\x04\x06",
    b"L": b"\x55\x04\x07",
    b"ST": b"\x55\x04\x08",
    b"O": b"\x55\x04\x0a",
    b"OU": b"\x55\x04\x0b",
    b"Email": _PKCS + b"\x09\x01",
    b"emailAddress": _PKCS + b"\x09\x01",
    b"DC": bytes.fromhex("0992268993f22c640119"),
}
_FIELD = re.compile(rb"(?:^|, )(%s)=" % b"|".join(_ATTRIBUTES))
# 1.3.6.1.4.1.32473.1, under the enterprise number that is reserved for examples.
_EXAMPLE_EXTENSION = bytes.fromhex("2b0601040181fd5901")


def certificate(subject: bytes, issuer: bytes, serial: bytes, raw: bytes) -> bytes:
    """Names and serial are written as in rules. The `raw` bytes travel in an extension."""
    algorithm = _der(_SEQUENCE, _der(_OID, _PKCS + b"\x01\x0b"), _der(_NULL))
    key = _der(_SEQUENCE, _der(_INTEGER, b"\x55" * 64), _der(_INTEGER, b"\1\0\1"))
    key_type = _der(_SEQUENCE, _der(_OID, _PKCS + b"\x01\x01"), _der(_NULL))
    extension = _der(_SEQUENCE, _der(_OID, _EXAMPLE_EXTENSION), _der(_OCTETS, raw))
    signed = _der(
        _SEQUENCE,
        _der(_VERSION, _der(_INTEGER, b"\2")),
        _der(_INTEGER, _serial(serial)),
        algorithm,
        _name(issuer),
        _der(_SEQUENCE, _der(_TIME, b"250101000000Z"), _der(_TIME, b"350101000000Z")),
        _name(subject),
        _der(_SEQUENCE, key_type, _der(_BITS, b"\0", key)),
        _der(_EXTENSIONS, _der(_SEQUENCE, extension)),
    )
    return _der(_SEQUENCE, signed, algorithm, _der(_BITS, b"\0", b"\x55" * 64))


def _der(tag: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    width = (len(content).bit_length() + 7) // 8
    return bytes([tag, 0x80 | width]) + len(content).to_bytes(width) + content


def _name(text: bytes) -> bytes:
    stray, *fields = _FIELD.split(text)
    if stray:
        fields = [b"CN", stray.removeprefix(b"="), *fields]
    pairs = zip(fields[::2], fields[1::2], strict=True)
    attributes = (
        _der(_SEQUENCE, _der(_OID, _ATTRIBUTES[key]), _der(_UTF8, value)) for key, value in pairs
    )
    return _der(_SEQUENCE, *(_der(_SET, attribute) for attribute in attributes))


def _serial(text: bytes) -> bytes:
    digits = re.sub(rb"[^0-9A-Fa-f]", b"1", text.replace(b":", b"")).decode()
    return bytes.fromhex(digits + "0" * (len(digits) % 2)) or b"\1"

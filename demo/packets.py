"""Builds Ethernet/IPv4 frames with right checksums, and writes them as a pcap file."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from enum import IntEnum, IntFlag
from ipaddress import IPv4Address
from pathlib import Path
from typing import NamedTuple

MSS = 1460
ICMP, TCP, UDP = 1, 6, 17

_ETHERNET = bytes.fromhex("020000000002 020000000001 0800")
_START_MICROSECONDS = 1_750_000_000 * 10**6

# Microseconds since the capture began, and a frame.
TimedFrame = tuple[int, bytes]


class Flag(IntFlag):
    FIN = 1
    SYN = 2
    RST = 4
    PSH = 8
    ACK = 16
    URG = 32


class Side(IntEnum):
    CLIENT = 0
    SERVER = 1

    @property
    def other(self) -> "Side":
        return Side(1 - self)


class Endpoint(NamedTuple):
    address: IPv4Address
    port: int = 0

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        address, _, port = text.partition(":")
        return cls(IPv4Address(address), int(port or 0))

    def __str__(self) -> str:
        return f"{self.address}:{self.port}"


class Message(NamedTuple):
    """Bytes that one side sends. Each message starts a new segment."""

    side: Side
    data: bytes


def checksum(data: bytes) -> bytes:
    """The Internet checksum. It is never zero, which to UDP would mean that there is none."""
    # 2**16 is 1 modulo 0xFFFF, so one big division adds up all the words, and does it in C.
    words = int.from_bytes(data + bytes(len(data) % 2))
    return (0xFFFF - words % 0xFFFF).to_bytes(2)


def ip_frame(source: Endpoint, destination: Endpoint, protocol: int, payload: bytes) -> bytes:
    head = struct.pack("!BxH2xHBB", 0x45, 20 + len(payload), 0x4000, 64, protocol)
    addresses = source.address.packed + destination.address.packed
    return _ETHERNET + head + checksum(head + addresses) + addresses + payload


def _transport_frame(
    source: Endpoint, destination: Endpoint, protocol: int, fields: bytes, rest: bytes
) -> bytes:
    """TCP and UDP are both laid out as ports, `fields`, a checksum, and the `rest`."""
    head = struct.pack("!HH", source.port, destination.port) + fields
    pseudo = source.address.packed + destination.address.packed
    pseudo += struct.pack("!HH", protocol, len(head) + 2 + len(rest))
    return ip_frame(source, destination, protocol, head + checksum(pseudo + head + rest) + rest)


def udp_frame(source: Endpoint, destination: Endpoint, data: bytes) -> bytes:
    return _transport_frame(source, destination, UDP, (8 + len(data)).to_bytes(2), data)


def icmp_frame(
    source: Endpoint, destination: Endpoint, data: bytes, kind: int = 8, code: int = 0
) -> bytes:
    head, rest = bytes([kind, code]), struct.pack("!HH", 1, 1) + data
    return ip_frame(source, destination, ICMP, head + checksum(head + rest) + rest)


class Connection:
    """Both ends of a TCP connection, with their sequence numbers."""

    def __init__(self, client: Endpoint, server: Endpoint) -> None:
        self._ends = client, server
        self._next = [zlib.crc32(str(end).encode()) for end in self._ends]

    def segment(self, side: Side, flags: Flag, data: bytes = b"") -> bytes:
        acknowledged = self._next[1 - side] if Flag.ACK in flags else 0
        fields = struct.pack("!IIBBH", self._next[side], acknowledged, 5 << 4, flags, 0xFFFF)
        used = len(data) + (Flag.SYN in flags) + (Flag.FIN in flags)
        self._next[side] = (self._next[side] + used) % 2**32
        return _transport_frame(self._ends[side], self._ends[1 - side], TCP, fields, b"\0\0" + data)

    def open(self) -> Iterator[bytes]:
        yield self.segment(Side.CLIENT, Flag.SYN)
        yield self.segment(Side.SERVER, Flag.SYN | Flag.ACK)
        yield self.segment(Side.CLIENT, Flag.ACK)

    def send(self, side: Side, data: bytes) -> Iterator[bytes]:
        """Full segments, with an ACK for every second one and for the last."""
        for count, start in enumerate(range(0, len(data), MSS), 1):
            last = start + MSS >= len(data)
            flags = Flag.ACK | Flag.PSH if last else Flag.ACK
            yield self.segment(side, flags, data[start : start + MSS])
            if last or count % 2 == 0:
                yield self.segment(side.other, Flag.ACK)

    def close(self) -> Iterator[bytes]:
        yield self.segment(Side.CLIENT, Flag.FIN | Flag.ACK)
        yield self.segment(Side.SERVER, Flag.FIN | Flag.ACK)
        yield self.segment(Side.CLIENT, Flag.ACK)


def tcp_flow(client: Endpoint, server: Endpoint, messages: Iterable[Message]) -> Iterator[bytes]:
    """A whole connection, from handshake to close."""
    connection = Connection(client, server)
    yield from connection.open()
    for side, data in messages:
        yield from connection.send(side, data)
    yield from connection.close()


def udp_flow(client: Endpoint, server: Endpoint, messages: Iterable[Message]) -> Iterator[bytes]:
    ends = client, server
    return (udp_frame(ends[side], ends[side.other], data) for side, data in messages)


def write_pcap(path: Path, frames: Iterable[bytes]) -> None:
    """Writes the frames ten microseconds apart."""
    write_timed_pcap(path, ((10 * index, frame) for index, frame in enumerate(frames)))


def write_timed_pcap(path: Path, frames: Iterable[TimedFrame]) -> None:
    """The file appears only once it is whole."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb", buffering=1 << 20) as out:
        out.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 0xFFFF, 1))
        for elapsed, frame in frames:
            time = divmod(_START_MICROSECONDS + elapsed, 10**6)
            out.write(struct.pack("<IIII", *time, len(frame), len(frame)) + frame)
    partial.replace(path)

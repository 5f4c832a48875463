"""Builds the frames of the vectors, with right lengths and checksums."""

import struct
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Self

ICMP, TCP, UDP, GRE, ICMPV6 = 1, 6, 17, 47, 58
FLAGS = "FSRPAU"
MACS = bytes.fromhex("020000000002020000000001")


def checksum(data: bytes) -> bytes:
    total = int.from_bytes(data + b"\0" * (len(data) % 2)) % 0xFFFF
    return (0xFFFF - total if total else 0).to_bytes(2)


@dataclass(frozen=True)
class Raw:
    """A frame, and the port that it comes in by."""

    data: bytes
    from_outside: bool = False
    to_client: bool = False


def link(ether_type: int, payload: bytes = bytes(28)) -> Raw:
    return Raw(MACS + ether_type.to_bytes(2) + payload)


@dataclass(frozen=True)
class Packet:
    source: str
    destination: str
    protocol: int
    data: bytes
    from_outside: bool
    to_client: bool = False
    vlans: tuple[int, ...] = ()
    ttl: int = 64
    options: bytes = b""
    """IPv4 options, or the body of an IPv6 destination options header."""
    place: tuple[int, int, bool] | None = None
    """Of a fragment: its id, its offset, and whether more follow."""

    @property
    def ipv6(self) -> bool:
        return ":" in self.source

    @property
    def addresses(self) -> bytes:
        return ip_address(self.source).packed + ip_address(self.destination).packed

    def summed(self, at: int) -> Self:
        pseudo = self.addresses + struct.pack("!HH", self.protocol, len(self.data))
        total = checksum(self.data if self.protocol == ICMP else pseudo + self.data)
        return replace(self, data=self.data[:at] + total + self.data[at + 2 :])

    def ip(self) -> bytes:
        name, offset, more = self.place or (1, 0, False)
        if self.ipv6:
            protocol, data = self.protocol, self.data
            if self.place:
                protocol, data = 44, struct.pack("!BxHI", protocol, offset | more, name) + data
            if self.options:
                protocol, data = 60, bytes([protocol, 0]) + self.options + data
            start = struct.pack("!IHBB", 6 << 28, len(data), protocol, self.ttl)
            return start + self.addresses + data
        size, rest = 20 + len(self.options), self.addresses + self.options
        start = struct.pack("!BxHH", 0x40 | size // 4, size + len(self.data), name)
        start += struct.pack("!HBB", more << 13 | offset // 8, self.ttl, self.protocol)
        return start + checksum(start + rest) + rest + self.data

    def raw(self) -> Raw:
        tags = b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in self.vlans)
        ether_type = b"\x86\xdd" if self.ipv6 else b"\x08\x00"
        return Raw(MACS + tags + ether_type + self.ip(), self.from_outside, self.to_client)

    def fragments(self, size: int, name: int = 7) -> list[Self]:
        return [
            replace(self, data=self.data[at:][:size], place=(name, at, at + size < len(self.data)))
            for at in range(0, len(self.data), size)
        ]


@dataclass(frozen=True)
class End:
    """One end of a conversation, which sends to the other. Sequence numbers are relative."""

    addresses: tuple[str, str]
    ports: tuple[int, int]
    isns: tuple[int, int]
    is_outside: bool
    is_server: bool
    vlans: tuple[int, ...]

    def ip(self, protocol: int, data: bytes = bytes(8)) -> Packet:
        return Packet(*self.addresses, protocol, data, self.is_outside, self.is_server, self.vlans)

    def tcp(
        self,
        flags: str,
        seq: int,
        ack: int = 0,
        data: bytes = b"",
        window: int = 65535,
        scale: int | None = None,
    ) -> Packet:
        options = b"" if scale is None else bytes([1, 3, 3, scale])
        numbers = (self.isns[0] + seq) % 2**32, (self.isns[1] + ack) % 2**32 * ("A" in flags)
        bits = (5 + len(options) // 4) << 12 | sum(1 << FLAGS.index(flag) for flag in flags)
        header = struct.pack("!HHIIHH4x", *self.ports, *numbers, bits, window)
        return self.ip(TCP, header + options + data).summed(16)

    def udp(self, data: bytes = b"data") -> Packet:
        return self.ip(UDP, struct.pack("!HHH2x", *self.ports, 8 + len(data)) + data).summed(6)

    def icmp(self, kind: int, code: int = 0, data: bytes = b"") -> Packet:
        protocol = ICMPV6 if ":" in self.addresses[0] else ICMP
        return self.ip(protocol, struct.pack("!BB6x", kind, code) + data).summed(2)

    def vxlan(self, vni: int, inner: Packet) -> Packet:
        outer = self.udp(struct.pack("!II", 8 << 24, vni << 8) + inner.raw().data)
        return replace(outer, to_client=inner.to_client)

    def gre(self, inner: Packet) -> Packet:
        return replace(self.ip(GRE, b"\0\0\x08\0" + inner.ip()), to_client=inner.to_client)


def ends(client: str, server: str, outside: bool, vlans: tuple[int, ...]) -> tuple[End, End]:
    (source, _, from_port), (destination, _, to_port) = (
        it.rpartition(":") for it in (client, server)
    )
    addresses, ports = (source.strip("[]"), destination.strip("[]")), (int(from_port), int(to_port))
    # The client's numbers wrap within its first few bytes.
    isns = (2**32 - 3, 1_000_000_000)
    return (
        End(addresses, ports, isns, outside, False, vlans),
        End(addresses[::-1], ports[::-1], isns[::-1], not outside, True, vlans),
    )


def outbound(
    client: str = "10.1.0.5:40000", server: str = "198.51.100.7:80", vlans: tuple[int, ...] = ()
) -> tuple[End, End]:
    """A client inside, and its server outside."""
    return ends(client, server, False, vlans)


def inbound(
    client: str = "198.51.100.7:40000", server: str = "10.1.0.5:80", vlans: tuple[int, ...] = ()
) -> tuple[End, End]:
    """A client outside, and its server inside."""
    return ends(client, server, True, vlans)


def as_client(packet: Packet) -> Packet:
    """A packet of the server's end that is to count as the start of a flow of its own."""
    return replace(packet, to_client=False)


def error_about(packet: Packet, router: str) -> Packet:
    """Says that the packet is too big, from a router beyond the device."""
    addresses = (router, packet.source)
    end = End(
        addresses, (0, 0), (0, 0), not packet.from_outside, not packet.to_client, packet.vlans
    )
    return end.icmp(2, 0, packet.ip()[:48]) if packet.ipv6 else end.icmp(3, 4, packet.ip()[:28])

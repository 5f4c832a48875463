"""Traffic between the lab's hosts: by their own sockets, and as raw frames."""

import array
import fcntl
import socket
import struct
import termios
from collections.abc import Callable, Iterable
from ipaddress import IPv4Address
from typing import NamedTuple

from demo.engine import RunError
from demo.packets import TCP, Endpoint, Flag, checksum, ip_frame
from tests.live.lab import SERVER, Host, Lab
from tests.live.process import PATIENCE, eventually

# No host has these addresses, so none answers the frames that a test makes up.
PHANTOM_CLIENT, PHANTOM_SERVER = "198.51.100.77", "10.1.0.77"

_SO_ATTACH_FILTER, _SO_RCVBUFFORCE = 26, 33
_SOL_PACKET, _PACKET_STATISTICS, _PACKET_AUXDATA, _PACKET_IGNORE_OUTGOING = 263, 6, 8, 23
_ETH_P_ALL, _TP_STATUS_VLAN_VALID = 3, 0x10


def family(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def enlarge(receiver: socket.socket) -> None:
    receiver.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, 64 << 20)


def waiting(receiver: socket.socket) -> bytes:
    """The next datagram, or the bytes of a stream, if they have come already."""
    receiver.setblocking(False)
    try:
        return receiver.recv(1 << 16)
    except BlockingIOError:
        return b""
    finally:
        receiver.settimeout(PATIENCE)


class Ends(NamedTuple):
    """Two sockets that are connected through the device."""

    client: socket.socket
    server: socket.socket

    def deliver(self, data: bytes = b"hello") -> None:
        """Fails unless `data` is the next thing that the server gets."""
        self.client.sendall(data)
        _expect(self.server, data)

    def converse(self) -> None:
        self.deliver()
        self.server.sendall(b"and you")
        _expect(self.client, b"and you")


def _expect(receiver: socket.socket, data: bytes) -> None:
    received = receiver.recv(1 << 16)
    while receiver.type == socket.SOCK_STREAM and 0 < len(received) < len(data):
        received += receiver.recv(1 << 16) or b"(closed)"
    if received != data:
        raise RunError(f"{received[:100]!r} arrived in place of {data[:100]!r}")


def udp(lab: Lab, port: int, address: str = SERVER) -> Ends:
    client, server = (
        h.socket(family(address), socket.SOCK_DGRAM) for h in (lab.client, lab.server)
    )
    enlarge(server)
    server.bind((address, port))
    client.connect((address, port))
    server.connect(client.getsockname())
    return Ends(client, server)


def connect(lab: Lab, port: int, address: str = SERVER) -> socket.socket:
    client = lab.client.socket(family(address))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.connect((address, port))
    return client


def tcp(lab: Lab, port: int, address: str = SERVER) -> Ends:
    with lab.server.socket(family(address)) as listener:
        listener.bind((address, port))
        listener.listen()
        client, server = connect(lab, port, address), lab.server.own(listener.accept()[0])
    return Ends(client, server)


def await_acknowledgement(sender: socket.socket) -> None:
    def is_acknowledged() -> bool:
        return fcntl.ioctl(sender, termios.TIOCOUTQ, bytes(4)) == bytes(4)

    eventually(is_acknowledged, "an acknowledgement")


def await_retransmission(sender: socket.socket) -> None:
    """Until a timeout has made it send its oldest bytes again."""
    eventually(lambda: sender.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 3)[2], "a timeout")


class Segment(NamedTuple):
    ports: tuple[int, int]
    seq: int
    flags: Flag
    data: bytes

    @classmethod
    def parse(cls, frame: bytes) -> "Segment | None":
        """Of an untagged frame with neither IP options nor extension headers."""
        if frame[12:14] == b"\x08\x00" and frame[23] == TCP:
            tcp = frame[34 : 14 + int.from_bytes(frame[16:18])]
        elif frame[12:14] == b"\x86\xdd" and frame[20] == TCP:
            tcp = frame[54:]
        else:
            return None
        source, destination, seq, size, flags = struct.unpack_from("!HHI4xBB", tcp)
        return cls((source, destination), seq, Flag(flags & 0x3F), tcp[(size >> 4) * 4 :])


def tcp_frame(
    source: Endpoint, destination: Endpoint, seq: int, ack: int, flags: Flag, data: bytes = b""
) -> bytes:
    numbers = seq % 2**32, ack % 2**32
    head = struct.pack("!HHIIBBH", source.port, destination.port, *numbers, 5 << 4, flags, 0xFFFF)
    pseudo = source.address.packed + destination.address.packed
    pseudo += struct.pack("!HH", TCP, 20 + len(data))
    rest = bytes(2) + data
    return ip_frame(source, destination, TCP, head + checksum(pseudo + head + rest) + rest)


def tagged(frame: bytes, *tags: tuple[int, int]) -> bytes:
    """Each tag is its type, and its priority and id."""
    return frame[:12] + b"".join(struct.pack("!HH", *tag) for tag in tags) + frame[12:]


def _ignore(tap: socket.socket, address: str) -> None:
    """Filters out the frames from and to an IPv4 address, in classic BPF."""
    load, jump_if_equal, keep, number = 0x20, 0x15, 0x06, int(IPv4Address(address))
    program = [
        (load, 0, 0, 26),
        (jump_if_equal, 3, 0, number),
        (load, 0, 0, 30),
        (jump_if_equal, 1, 0, number),
        (keep, 0, 0, 1 << 17),
        (keep, 0, 0, 0),
    ]
    code = array.array("B", b"".join(struct.pack("HBBI", *step) for step in program))
    place = struct.pack("HP", len(program), code.buffer_info()[0])
    tap.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, place)


class Tap:
    """Sends raw frames from a host, and sees those that reach it, as they were on the wire."""

    def __init__(self, host: Host, ignoring: str | None = None) -> None:
        self._socket = host.socket(socket.AF_PACKET, socket.SOCK_RAW)
        if ignoring:
            _ignore(self._socket, ignoring)
        self._socket.setsockopt(_SOL_PACKET, _PACKET_AUXDATA, 1)
        self._socket.setsockopt(_SOL_PACKET, _PACKET_IGNORE_OUTGOING, 1)
        enlarge(self._socket)
        self._socket.bind(("eth0", _ETH_P_ALL))
        self._socket.setblocking(False)
        self._frames: list[bytes] = []

    def send(self, frames: Iterable[bytes]) -> None:
        for frame in frames:
            self._socket.send(frame)

    def frames(self) -> list[bytes]:
        """All so far."""
        while True:
            try:
                frame, [(_, _, details)], _, _ = self._socket.recvmsg(1 << 17, 64)
            except BlockingIOError:
                break
            status, control, kind = struct.unpack("I12xHH", details)
            is_tagged = status & _TP_STATUS_VLAN_VALID
            self._frames.append(tagged(frame, (kind, control)) if is_tagged else frame)
        _, missed = struct.unpack("II", self._socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8))
        if missed:
            raise RunError(f"the tap missed {missed} frames")
        return self._frames

    def take(self) -> list[bytes]:
        """All since the last call."""
        frames, self._frames = self.frames(), []
        return frames

    def await_frame(self, frame: bytes) -> None:
        eventually(lambda: frame in self.frames(), f"the frame {frame.hex()}")

    def segments(self) -> list[Segment]:
        return [segment for frame in self.frames() if (segment := Segment.parse(frame))]

    def await_segment(self, wanted: Callable[[Segment], bool], what: str) -> Segment:
        return eventually(lambda: next(filter(wanted, self.segments()), None), what)

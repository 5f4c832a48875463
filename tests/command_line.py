"""What the tests of the command share: a marker, a rule for it, and ways to run the engine."""

import itertools
import struct
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from demo.engine import PROGRAM
from demo.packets import Endpoint, Message, Side, tcp_flow, udp_frame

CLIENT, SERVER = Endpoint.parse("10.0.0.1:40000"), Endpoint.parse("192.0.2.5:7000")
MARKER = b"the-marker"
DATAGRAM = udp_frame(CLIENT, SERVER, MARKER)
ETHERNET = 1


def rule(sid: int = 1, header: str = "alert ip any any -> any any", options: str = "") -> str:
    return f'{header} (msg:"marker"; content:"{MARKER.decode()}"; {options}sid:{sid};)'


def split_flow() -> list[bytes]:
    """Ten packets, in which only reassembly finds the marker. The sixth completes it."""
    halves = [Message(Side.CLIENT, MARKER[:5]), Message(Side.CLIENT, MARKER[5:])]
    return list(tcp_flow(CLIENT, SERVER, halves))


def pcap(
    frames: Iterable[bytes], link: int = ETHERNET, snap: int = 0xFFFF, seconds_apart: int = 1
) -> bytes:
    records = (
        struct.pack("<IIII", second, 0, len(frame[:snap]), len(frame)) + frame[:snap]
        for second, frame in zip(itertools.count(1_750_000_000, seconds_apart), frames)
    )
    return struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link) + b"".join(records)


def write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def start(folder: Path, *arguments: object, **streams: Any) -> subprocess.Popen[bytes]:
    """Starts the engine in `folder` with the marker's rule, for tests of pipes and signals."""
    rules = write(folder / "marker.rules", rule())
    command = [str(word) for word in (PROGRAM, "-S", rules, *arguments)]
    pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, cwd=folder, **pipes | streams)

"""The captures that are measured. Each is made once, and kept under build/."""

import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from demo.capture import download
from demo.engine import BUILD, RunError
from demo.packets import Endpoint, icmp_frame, write_pcap
from demo.webtext import web_text
from tests import shared

FOLDER = BUILD / "workloads"
STANDARD = "mix", "elephant", "small"

_RESPONSE_SIZE = 200 * 10**6


def standard(name: str) -> Path:
    """One of the workloads that the shared tools make from real traffic."""
    folder = FOLDER / "standard"
    if not folder.exists():
        print(f"making the workloads in {folder}", file=sys.stderr)
        partial = folder.with_suffix(".partial")
        command: list[str | Path] = [sys.executable, shared.TOOLS / "workloads", partial]
        if subprocess.run(command, stdout=sys.stderr).returncode != 0:
            raise RunError("the workloads could not be made")
        partial.rename(folder)
    return folder / f"{name}.pcap"


def single_response() -> Path:
    """One HTTP response of 200 MB."""
    path = FOLDER / f"response-{'real' if shared.present() else 'generated'}.pcap"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write_pcap(path, download(response_body(_RESPONSE_SIZE)))
    return path


def response_body(size: int) -> bytes:
    """Of real content if there is some, else of generated text. At most 200 MB."""
    size = min(size, _RESPONSE_SIZE)
    return _bodies(standard("elephant"), size) if shared.present() else web_text(size)


def one_packet() -> Path:
    """A capture on which a run is all start-up. Suricata refuses one with no packet at all."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    path = FOLDER / "one-packet.pcap"
    write_pcap(path, [icmp_frame(Endpoint.parse("10.0.0.1"), Endpoint.parse("192.0.2.1"), b"")])
    return path


def _bodies(elephant: Path, size: int) -> bytes:
    """The elephant's response bodies, end to end. Each of its responses starts a segment."""
    body = bytearray()
    for segment in _segments_from_port_80(elephant):
        body += segment.partition(b"\r\n\r\n")[2] if segment.startswith(b"HTTP/1.1 ") else segment
        if len(body) >= size:
            return bytes(body[:size])
    raise RunError(f"{elephant} holds only {len(body)} bytes of response bodies")


def _segments_from_port_80(pcap: Path) -> Iterator[bytes]:
    """Reads only what the elephant is made of: Ethernet, IPv4 and TCP, all without options."""
    with pcap.open("rb") as file:
        file.seek(24)
        while record := file.read(16):
            frame = file.read(int.from_bytes(record[8:12], "little"))
            ip_length, source_port = struct.unpack_from("!H16xH", frame, 16)
            if source_port == 80:
                yield frame[54 : 14 + ip_length]

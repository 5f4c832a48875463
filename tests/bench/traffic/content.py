"""Bodies of 64 KiB: HTML, JavaScript and images, either real or generated."""

import itertools
import random
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from demo.webtext import web_text

BODY_SIZE = 1 << 16


class Body(NamedTuple):
    kind: bytes
    data: bytes

    @property
    def is_text(self) -> bool:
        return self.kind.startswith(b"text/")


def generated(count: int) -> list[Body]:
    """Two of text for each image."""
    text, rng = web_text(count * BODY_SIZE), random.Random(1)
    return [
        Body(b"text/html", text[n * BODY_SIZE : (n + 1) * BODY_SIZE])
        if n % 3 < 2
        else Body(b"image/jpeg", rng.randbytes(BODY_SIZE))
        for n in range(count)
    ]


def of_elephant(pcap: Path) -> Iterator[Body]:
    """The standard elephant's, which are real. Each of its responses starts a segment."""
    segments = _segments_from_port_80(pcap)
    for first in segments:
        head, _, start = first.partition(b"\r\n\r\n")
        if found := re.match(rb"HTTP/1.1 .*Type: (\S+)\r\nContent-Length: (\d+)", head, re.DOTALL):
            data = bytearray(start)
            while len(data) < int(found[2]):
                data += next(segments)
            yield Body(found[1], bytes(data))


def real(elephant: Path, count: int) -> list[Body]:
    return list(itertools.islice(of_elephant(elephant), count))


def _segments_from_port_80(pcap: Path) -> Iterator[bytes]:
    """Reads only what the elephant is made of: Ethernet, IPv4 and TCP, all without options."""
    with pcap.open("rb") as file:
        file.seek(24)
        while record := file.read(16):
            frame = file.read(int.from_bytes(record[8:12], "little"))
            ip_length, source_port = struct.unpack_from("!H16xH", frame, 16)
            if source_port == 80:
                yield frame[54 : 14 + ip_length]

"""What the tests of outside functions share: running one on a capture, and building one in C."""

import json
import shlex
import struct
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from demo import engine
from demo.engine import BUILD, Json
from demo.packets import Connection, Endpoint, Flag, Side, write_pcap

SERVER = Endpoint.parse("192.0.2.5:80")
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def client(port: int) -> Endpoint:
    return Endpoint.parse(f"10.0.0.1:{port}")


def flow(port: int, *segments: bytes) -> list[bytes]:
    """Three frames of handshake, one for each segment that the client sends, and three to close."""
    connection = Connection(client(port), SERVER)
    frames = list(connection.open())
    frames += [connection.segment(Side.CLIENT, Flag.ACK, data) for data in segments]
    return [*frames, *connection.close()]


def cuts(text: bytes) -> list[list[bytes]]:
    """The text whole, cut in two at each place, and byte by byte."""
    halves = [[text[:at], text[at:]] for at in range(1, len(text))]
    return [[text], *halves, [bytes([byte]) for byte in text]]


def post(body: bytes, headers: str = "") -> bytes:
    head = f"POST / HTTP/1.1\r\nHost: a\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def compile_c(source: Path, program: Path) -> Path:
    """Under ASan and UBSan, whose reports go to the engine's stderr."""
    flags = ["-std=c17", "-D_GNU_SOURCE", "-Wall", "-Werror", *SANITIZERS, f"-I{BUILD}/include"]
    libraries = [f"-L{BUILD}/lib", "-lpass", "-lpthread", "-ldl", "-lm"]
    subprocess.run(["cc", *flags, source, "-o", program, *libraries], check=True)
    return program


@dataclass(frozen=True)
class Result:
    alerts: list[Json]
    forwarded: list[bytes]
    summary: Json
    stderr: str

    def details(self, name: str) -> list[str]:
        return [alert["pass"]["details"][name] for alert in self.alerts]

    @property
    def ports(self) -> list[int]:
        return sorted(alert["src_port"] for alert in self.alerts)


def frames_of(pcap: Path) -> list[bytes]:
    data, at, frames = pcap.read_bytes(), 24, []
    while at < len(data):
        start, at = at + 16, at + 16 + struct.unpack_from("<I", data, at + 8)[0]
        frames.append(data[start:at])
    return frames


@dataclass(frozen=True)
class Function:
    """A program, as the only step of the only entry."""

    program: Path
    folder: Path

    def attempt(self, frames: Iterable[bytes], config: dict[str, str], *more: object) -> engine.Run:
        step = {"function": "f", "config": config}
        tables = {"format": 1, "entries": [{"fid": 0, "priority": 1, "chain": [step]}]}
        (self.folder / "tables.json").write_text(json.dumps(tables))
        write_pcap(self.folder / "in.pcap", frames)
        (self.folder / "eve.json").unlink(missing_ok=True)
        return engine.run(
            *("-r", self.folder / "in.pcap", "--tables", self.folder / "tables.json"),
            *("--function", f"f={shlex.quote(str(self.program))}", "-l", self.folder),
            *("-w", self.folder / "out.pcap", "--summary-json", self.folder / "summary.json"),
            *("--set", "inline.function-timeout=60000", *more),
        )

    def run(self, frames: Iterable[bytes], *more: object, **config: str) -> Result:
        stderr = self.attempt(frames, config, *more).checked().stderr
        assert "Sanitizer" not in stderr and "function f" not in stderr, stderr
        return Result(
            engine.read_alerts(self.folder / "eve.json"),
            frames_of(self.folder / "out.pcap"),
            json.loads((self.folder / "summary.json").read_bytes()),
            stderr,
        )

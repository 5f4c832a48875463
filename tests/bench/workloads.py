"""The captures that are measured. Each is made once, and kept under build/."""

import functools
import hashlib
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from demo.capture import download
from demo.engine import BUILD, RunError
from demo.packets import Endpoint, icmp_frame, write_pcap, write_timed_pcap
from demo.webtext import web_text
from tests import shared
from tests.bench import fast_patterns
from tests.bench.traffic import content, crowd, elephants, patterns, reordered

FOLDER = BUILD / "workloads"
STANDARD = "mix", "elephant", "small"
OWN = {
    "gzip": "an elephant of gzip bodies",
    "backup": "an elephant that is not HTTP",
    "reordered": "out-of-order downloads",
    "patterns": "the rules' own fast patterns",
    "million": "a million flows at once",
}

_RESPONSE_SIZE = 200 * 10**6
_DIFFERENT_BODIES = 600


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


def own(name: str, rules: Path) -> Path:
    """One of OWN; or `tenth`, the packets of `million` with a tenth of the flows open at once."""
    if name == "patterns":
        found = fast_patterns.load(rules)
        digest = hashlib.sha256(repr(found).encode()).hexdigest()[:8]
        return _kept(
            f"{name}-{digest}.pcap", lambda to: write_pcap(to, patterns.flows(found, 20_000))
        )
    writers: dict[str, Callable[[Path], None]] = {
        "gzip": lambda to: write_pcap(to, elephants.web(_bodies(), 4500, compressed=True)),
        "backup": lambda to: write_pcap(to, elephants.backup(_bodies(), 10_000)),
        "reordered": lambda to: write_pcap(to, reordered.downloads(_bodies(), 500)),
        "million": lambda to: write_timed_pcap(to, crowd.flows(1000)),
        "tenth": lambda to: write_timed_pcap(to, crowd.flows(1000, waves=10)),
    }
    return _kept(f"{name}.pcap", writers[name])


def single_response() -> Path:
    """One HTTP response of 200 MB."""
    return _kept(
        "response.pcap", lambda to: write_pcap(to, download(response_body(_RESPONSE_SIZE)))
    )


def snort_rules() -> Path:
    text = shared.snort_community(2)
    return _kept("snort-community.rules", lambda to: to.write_text(text, "latin-1"))


def response_body(size: int) -> bytes:
    """Of real content if there is some, else of generated text. At most 200 MB."""
    size = min(size, _RESPONSE_SIZE)
    if not shared.present():
        return web_text(size)
    bodies = content.real(standard("elephant"), size // content.BODY_SIZE + 1)
    return b"".join(body.data for body in bodies)[:size]


def one_packet() -> Path:
    """A capture on which a run is all start-up. Suricata refuses one with no packet at all."""
    frame = icmp_frame(Endpoint.parse("10.0.0.1"), Endpoint.parse("192.0.2.1"), b"")
    return _kept("one-packet.pcap", lambda to: write_pcap(to, [frame]))


def _kept(name: str, write: Callable[[Path], object]) -> Path:
    path = FOLDER / ("own" if shared.present() else "own-generated") / name
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
    return path


@functools.cache
def _bodies() -> list[content.Body]:
    if shared.present():
        return content.real(standard("elephant"), _DIFFERENT_BODIES)
    return content.generated(_DIFFERENT_BODIES)

"""A bare Hyperscan pass over a capture's payloads: a reference for the cost of searching alone.

The patterns are those that bulk bytes must meet: the fast patterns of rules on raw payloads and on
bodies. Those under four bytes match nearly everywhere, so no engine searches for them this way.
"""

import functools
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from demo.engine import Json, RunError
from tests.bench import fast_patterns
from tests.bench.table import Row
from tests.rulehits.rule import PAYLOAD

_SOURCE = Path(__file__).with_name("bare_scan.c")
_BULK = PAYLOAD, "http.request_body", "http.response_body"
_SHORTEST = 4


def measure(pcap: Path, rules: Path, count: int) -> Json:
    patterns = _patterns(rules)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "bare-scan")
        hyperscan = shlex.split(_run("pkg-config", "--cflags", "--libs", "libhs"))
        _run("cc", "-O2", _SOURCE, "-o", program, *hyperscan)
        lines = _run(program, *[pcap] * (1 + count), stdin="".join(patterns))
    # The first pass only fills the page cache.
    passes = [line.split() for line in lines.splitlines()[1:]]
    counts = zip(("bytes", "payload_bytes", "matches"), map(int, passes[0][1:]), strict=True)
    seconds = statistics.median(float(each[0]) for each in passes)
    return {"patterns": len(patterns), "cpu_seconds": seconds, **dict(counts)}


def rows(measured: dict[str, Json], races: dict[str, Json]) -> Iterator[Row]:
    for name, each in measured.items():
        bare = each["bytes"] * 8e-9 / each["cpu_seconds"]
        ours = races[name]["pass"]["gbit_per_cpu_second"] if name in races else None
        yield Row(
            f"{name}, Gbit per CPU-second",
            f"bare Hyperscan {bare:.2f}",
            f"{ours:.2f}" if ours else "",
            ours / bare if ours else None,
            f"a reference: {each['patterns']:,} patterns, {each['payload_bytes'] / 1e6:,.0f} MB",
        )


def _run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode != 0:
        raise RunError(f"{command[0]} exited with {done.returncode}:\n{done.stderr[-4000:]}")
    return done.stdout


@functools.cache
def _patterns(rules: Path) -> list[str]:
    lines = {
        f"{each.nocase:d} " + "".join(f"\\x{byte:02x}" for byte in each.data) + "\n"
        for each in fast_patterns.load(rules)
        if each.buffer in _BULK and len(each.data) >= _SHORTEST
    }
    if not lines:
        raise RunError(f"no rule in {rules} has a pattern for payloads or bodies")
    return sorted(lines)

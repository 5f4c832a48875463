"""Fixtures: the engine under test, and the optional things that it is tested against."""

import itertools
import signal
import struct
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from demo import engine as program
from demo.engine import Run
from demo.packets import write_pcap
from tests import shared, suricata


def pytest_sessionstart() -> None:
    """Under `nohup` or `&` these are ignored, and so a script under test could not trap them.

    A handler keeps this process deaf to them, but is not passed on to what it starts.
    """
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


class Engine:
    """Runs build/bin/pass-engine (or $PASS_ENGINE), with its files in one test's own folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._runs = itertools.count(1)

    def run(self, *arguments: object, stdin: bytes = b"") -> Run:
        """With exactly these arguments; the result has no alerts and no summary."""
        return program.run(*arguments, stdin=stdin)

    def inspect(
        self,
        capture: Path | str | Iterable[bytes],
        rules: Path | str,
        *options: object,
        stdin: bytes = b"",
    ) -> Run:
        """On a capture (a path, or frames) with rules (a Path, or their text)."""
        folder = self._folder / f"run-{next(self._runs)}"
        folder.mkdir()
        if not isinstance(capture, Path | str):
            write_pcap(folder / "test.pcap", capture)
            capture = folder / "test.pcap"
        if isinstance(rules, str):
            (folder / "test.rules").write_text(rules + "\n")
            rules = folder / "test.rules"
        return program.inspect(capture, rules, folder, *options, stdin=stdin)


@pytest.fixture
def engine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Engine:
    """The engine, with an empty rule cache, so that no test sees what an older build compiled."""
    if not program.PROGRAM.exists():
        pytest.fail(f"{program.PROGRAM} is missing: run `make build`", pytrace=False)
    monkeypatch.setenv("PASS_CACHE_DIR", str(tmp_path / "cache"))
    return Engine(tmp_path)


@pytest.fixture
def forward(engine: Engine, tmp_path: Path) -> Callable[..., tuple[Run, list[bytes]]]:
    """Runs with -w, and also returns the frames that were written."""

    def run(frames: Iterable[bytes], rules: str, *options: object) -> tuple[Run, list[bytes]]:
        done = engine.inspect(frames, rules, "-w", tmp_path / "out.pcap", *options).checked()
        rest, written = (tmp_path / "out.pcap").read_bytes()[24:], []
        while rest:
            end = 16 + struct.unpack_from("<I", rest, 8)[0]
            written.append(rest[16:end])
            rest = rest[end:]
        return done, written

    return run


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not shared.present():
        pytest.skip(shared.ABSENT)
    return shared.ROOT


@pytest.fixture(scope="session")
def et_open(shared_data: Path) -> Path:
    return shared.et_open()


@pytest.fixture(scope="session")
def peer(shared_data: Path) -> None:
    """Skips the test unless Suricata and its configuration are here."""
    if not suricata.present():
        pytest.skip(suricata.ABSENT)

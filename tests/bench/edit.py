"""How long a running inline engine takes to enforce an edit of one rule in the whole set.

The edit changes the rule's only content, so its pattern has to be compiled. The clock runs from
SIGUSR2 until the engine says that the new rules are in force, which traffic then has to prove.
"""

import itertools
import signal
import statistics
import time
from pathlib import Path

from demo.engine import Json, RunError
from demo.messages import dns_query, http_request
from tests.live import traffic
from tests.live.device import COMPILING, Engine
from tests.live.lab import Lab
from tests.live.process import eventually, is_running

# A rule for each of the largest kinds of pattern, up to its content.
_KINDS = {
    "dns.query": "alert dns any any -> any any (dns.query;",
    "http.uri": "alert http any any -> any any (http.uri;",
    "raw TCP": "alert tcp any any -> any any (flow:established;",
}
_FIRST_SID = 999_999_101


class _Editor:
    def __init__(self, lab: Lab, rules: Path, workers: int) -> None:
        self._lab, self._others = lab, rules.read_bytes()
        self._revisions = dict.fromkeys(_KINDS, 1)
        self._ports = itertools.count(8000)
        self._dns = traffic.udp(lab, 53)
        options = "-k", "none", "--workers", workers, "--cache-dir", lab.folder / "cache"
        self._engine = Engine(lab, "-S", self._write(), *options)

    def _word(self, kind: str) -> str:
        return f"edited-{list(_KINDS).index(kind)}-{self._revisions[kind]}-times"

    def _write(self) -> Path:
        own = "".join(
            f'\n{start} content:"{self._word(kind)}"; msg:"{self._word(kind)}"; sid:{sid};)'
            for sid, (kind, start) in enumerate(_KINDS.items(), _FIRST_SID)
        )
        return self._lab.write("edited.rules", self._others + own.encode() + b"\n")

    def edit(self, kind: str) -> float:
        self._revisions[kind] += 1
        self._write()
        process = self._engine.process
        said, began = len(process.output), time.monotonic()
        process.signal(signal.SIGUSR2)
        while "reloaded:" not in (news := process.output[said:]):
            if (
                "error:" in news
                or not is_running(process.pid)
                or time.monotonic() > began + COMPILING
            ):
                raise RunError(f"the engine did not take the edited rules:\n{news[-4000:]}")
            time.sleep(0.002)
        seconds = time.monotonic() - began
        self._prove(kind)
        return seconds

    def _prove(self, kind: str) -> None:
        word = self._word(kind)
        if kind == "dns.query":
            self._dns.deliver(dns_query(f"{word}.example".encode()))
        else:
            traffic.tcp(self._lab, next(self._ports)).deliver(http_request(f"/{word}".encode()))
        eventually(
            lambda: any(event["alert"]["signature"] == word for event in self._engine.events()),
            f"an alert of the edited {kind} rule",
        )


def measure(rules: Path, count: int, workers: int) -> Json:
    with Lab() as lab:
        editor = _Editor(lab, rules, workers)
        return {kind: statistics.median(editor.edit(kind) for _ in range(count)) for kind in _KINDS}

"""A Suricata that loads its rules once, and is given one capture after another on its socket.

It has one worker and the configuration of the race, and sets up its flow table anew for each
capture. Its memory caps are raised, and a run fails if its counters show that it met one.
"""

import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from demo.engine import Json, RunError
from tests import suricata
from tests.bench import runs
from tests.bench.clock import Clock

_SETTINGS = {
    "classification-file": suricata.CLASSIFICATIONS,
    "flow.memcap": "16gb",
    "flow.hash-size": 1 << 20,
    "stream.memcap": "16gb",
    "stream.reassembly.memcap": "16gb",
    # One record of its counters, at the end of each capture.
    "stats.enabled": "yes",
    "stats.interval": 86400,
    "outputs.0.eve-log.types.1": "stats",
}
_LOSSES = {
    "flow": ("memcap", "emerg_mode_entered"),
    "tcp": ("ssn_memcap_drop", "segment_memcap_drop", "stream_depth_reached"),
    "http": ("memcap",),
}
_PATIENCE = 600


class Peer:
    def __init__(self, rules: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="peer.")
        self._folder = Path(self._scratch.name)
        command: list[object] = ["suricata", "-c", suricata.CONFIGURATION, "--runmode", "single"]
        command += [f"--unix-socket={self._folder / 'socket'}", "-S", rules.absolute()]
        command += ["-k", "none", "-l", self._folder]
        command += [word for key in _SETTINGS for word in ("--set", f"{key}={_SETTINGS[key]}")]
        with (self._folder / "output").open("wb") as output:
            self._process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_PATIENCE)
        self._replies = self._socket.makefile("rb")

    def __enter__(self) -> Self:
        try:
            deadline = time.monotonic() + _PATIENCE
            while self._socket.connect_ex(str(self._folder / "socket")):
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise self._failure("did not open its socket")
                time.sleep(0.1)
            self._ask({"version": "0.2"})
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._socket.close()
        self._scratch.cleanup()

    def run(self, pcap: Path) -> runs.Run:
        logs = Path(tempfile.mkdtemp(dir=self._folder))
        arguments = {"filename": str(pcap.absolute()), "output-dir": str(logs)}
        with Clock(pcap, logs) as clock:
            self._ask({"command": "pcap-file", "arguments": arguments})
            if not (timing := clock.follow(self._process.pid)):
                raise self._failure(f"ended on {pcap}")
        # It is still freeing the flows, which would take from the next run of either engine.
        while self._ask({"command": "pcap-current"}) != "None":
            time.sleep(0.1)
        last = (logs / "eve.json").read_bytes().splitlines()[-1:]
        counters = json.loads(b"".join(last) or b"{}").get("stats")
        if not counters or not counters["decoder"]["pkts"]:
            raise self._failure(f"could not read {pcap}")
        for group, names in _LOSSES.items():
            for name in filter(counters[group].get, names):
                raise RunError(f"Suricata left part of {pcap} uninspected: {group}.{name}")
        return runs.Run(timing, runs.alerts_in(logs / "eve.json"), counters)

    def _ask(self, request: Json) -> object:
        try:
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            reply = json.loads(self._replies.readline() or b"{}")
        except OSError as error:
            raise self._failure(f"did not answer {request}: {error}") from error
        if reply.get("return") != "OK":
            raise self._failure(f"answered {request} with {reply}")
        return reply.get("message")

    def _failure(self, what: str) -> RunError:
        said = (self._folder / "output").read_text(errors="replace")[-4000:]
        return RunError(f"Suricata {what}:\n{said}")

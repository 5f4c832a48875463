"""Times a process from outside, from its opening of a capture to its closing of eve.json.

That is the clock of the shared `race`. It leaves out loading the rules, and no work on packets.
"""

import ctypes
import os
import select
import struct
import time
from pathlib import Path
from typing import NamedTuple, Self

from demo.engine import RunError

_IN_CLOSE_WRITE, _IN_OPEN = 0x08, 0x20
_EVENT = struct.Struct("i8xI")
_LIBC = ctypes.CDLL(None, use_errno=True)


class Seconds(NamedTuple):
    wall: float
    cpu: float


class Timing(NamedTuple):
    startup: float  # wall time, from the making of the clock to the opening of the capture
    wall: float
    cpu: float


class Clock:
    """Make it before the process is given its work."""

    def __init__(self, pcap: Path, logs: Path) -> None:
        with pcap.open("rb", buffering=0) as file:  # into the page cache
            while file.read(1 << 20):
                pass
        self._events = _checked(_LIBC.inotify_init1(os.O_CLOEXEC))
        self._on_pcap = _checked(_LIBC.inotify_add_watch(self._events, bytes(pcap), _IN_OPEN))
        _checked(_LIBC.inotify_add_watch(self._events, bytes(logs), _IN_CLOSE_WRITE))
        self._made = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._events)

    def follow(self, pid: int) -> Timing | None:
        """Of a child that nobody has waited for. None if it ends before it has done both."""
        ended, start = os.pidfd_open(pid), None
        try:
            while self._events in select.select([self._events, ended], [], [])[0]:
                now, batch = _now(pid), os.read(self._events, 1 << 16)
                while batch:
                    watch, size = _EVENT.unpack_from(batch)
                    name, batch = batch[_EVENT.size :][:size], batch[_EVENT.size + size :]
                    if watch == self._on_pcap:
                        start = start or now
                    elif start and name.rstrip(b"\0") == b"eve.json":
                        wall, cpu = (max(b - a, 1e-6) for a, b in zip(start, now, strict=True))
                        return Timing(start.wall - self._made, wall, cpu)
        finally:
            os.close(ended)
        return None


def _now(pid: int) -> Seconds:
    clock = ctypes.c_int()
    if error := _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise RunError(f"cannot read the CPU time of process {pid}: {os.strerror(error)}")
    return Seconds(time.monotonic(), time.clock_gettime(clock.value))


def _checked(result: int) -> int:
    if result < 0:
        raise RunError(f"inotify: {os.strerror(ctypes.get_errno())}")
    return result

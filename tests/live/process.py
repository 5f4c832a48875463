"""A program that runs in the background of a test."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from demo.engine import RunError

# Seconds. Nothing is meant to take this long: it only keeps a failing test from hanging.
PATIENCE = 60

T = TypeVar("T")


def eventually(condition: Callable[[], T | None], what: str, patience: float = PATIENCE) -> T:
    """Waits for `condition` to return something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise RunError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat, from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_running(pid: int) -> bool:
    try:
        fields = _stat(pid)
    except OSError:
        return False
    # The first thread is a zombie while the others still hold the process's locks and sockets.
    return fields[0] != "Z" or int(fields[17]) > 1


def cpu_seconds(pid: int) -> float:
    return sum(map(int, _stat(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def thread_statuses(pid: int) -> list[dict[str, str]]:
    """What /proc says of each thread."""
    texts = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        # A thread may end meanwhile.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            texts.append((task / "status").read_text())
    fields = [[line.partition(":") for line in text.splitlines()] for text in texts]
    return [{name: value.strip() for name, _, value in thread} for thread in fields]


def resident_bytes(pid: int) -> int:
    return int(_stat(pid)[21]) * os.sysconf("SC_PAGESIZE")


class Process:
    """It leads a process group of its own, and all that it prints goes to `log`."""

    def __init__(self, command: Sequence[str], log: Path) -> None:
        self.log = log
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=log.parent,
                start_new_session=True,
            )
        self.pid = self._child.pid

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def await_condition(
        self, condition: Callable[[], object], what: str, patience: float = PATIENCE
    ) -> None:
        """Fails at once if the program ends first."""
        eventually(lambda: condition() or not is_running(self.pid), what, patience)
        if not condition():
            raise RunError(f"{self.log.stem} ended before {what}:\n{self.output[-4000:]}")

    def await_output(self, text: str, patience: float = PATIENCE) -> None:
        self.await_condition(lambda: text in self.output, f"it printed {text!r}", patience)

    def signal(self, number: int) -> None:
        if self._child.returncode is None:
            os.kill(self.pid, number)

    def wait(self, patience: float = PATIENCE) -> int:
        """The exit status. It stays a zombie until `close`, so that its id is not reused."""
        if self._child.returncode is not None:
            return self._child.returncode
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        end = eventually(
            lambda: os.waitid(os.P_PID, self.pid, flags), f"{self.log.stem} to end", patience
        )
        return end.si_status if end.si_code == os.CLD_EXITED else -end.si_status

    def stop(self, patience: float = PATIENCE) -> int:
        self.signal(signal.SIGTERM)
        return self.wait(patience)

    def close(self) -> None:
        """Ends it, and whatever it has left behind in its group."""
        if self._child.returncode is not None:
            return
        with contextlib.suppress(RunError):
            self.signal(signal.SIGCONT)
            self.stop(patience=10)
        os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()

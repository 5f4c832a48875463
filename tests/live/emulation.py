"""The script of `make emulate` on a terminal, with the lab's device standing in for the machine."""

import contextlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

from demo.engine import REPOSITORY, RunError
from tests.live.device import COMPILING
from tests.live.lab import Lab
from tests.live.process import PATIENCE, eventually

PROMPT = "mininet> "
TOUR = 'served: "hello from acme"', "drop.policy", "drop.state", '"Path traversal", blocked'


def lack() -> str | None:
    found = subprocess.run(
        ["/usr/bin/python3", "-I", "-c", "import mininet.net"], capture_output=True
    )
    return "Mininet is not installed (`scripts/setup mininet`)" if found.returncode else None


class Emulation(contextlib.AbstractContextManager["Emulation"]):
    def __init__(self, lab: Lab, topology: str, **environment: str) -> None:
        self._lab, self._temporary, self.output = lab, lab.folder / "tmp", ""
        self._temporary.mkdir()
        lab.device.ip("link set lo up")
        self._before = self._traces()
        self._terminal, far_end = pty.openpty()
        os.set_blocking(self._terminal, False)
        script = REPOSITORY / "mininet/emulate.py"
        self.process = subprocess.Popen(
            lab.device.command(
                "setsid", "--ctty", sys.executable, "-B", script, "--topology", topology
            ),
            env=os.environ | {"TMPDIR": str(self._temporary)} | environment,
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
        )
        os.close(far_end)

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)
        print(self.output)

    def _traces(self) -> object:
        """What an emulation could leave on the machine."""
        limits = "fs/file-max", "kernel/pty/max", "net/core/rmem_max"
        users = [
            process.name
            for process in Path("/proc").glob("[0-9]*")
            if str(self._temporary).encode() in _read(process / "environ")
        ]
        return (
            self._lab.device.run("ip", "-o", "link") + self._lab.device.run("ss", "-Hltn"),
            [_read(Path("/proc/sys", limit)) for limit in limits],
            list(self._temporary.iterdir()),
            users,
        )

    def await_output(self, text: str) -> str:
        """Returns what has come since the last call."""
        start = len(self.output)

        def has_come() -> bool:
            has_ended = self.process.poll() is not None
            with contextlib.suppress(OSError):
                self.output += os.read(self._terminal, 1 << 16).decode(errors="replace")
            if has_ended and text not in self.output[start:]:
                raise RunError(f"it ended before it printed {text!r}:\n{self.output}")
            return text in self.output[start:]

        eventually(has_come, repr(text), COMPILING)
        return self.output[start:]

    def type(self, keys: str) -> None:
        os.write(self._terminal, keys.encode())

    def word_after(self, label: str) -> str:
        return str(re.findall(rf"^{label} +(\S+)", self.output, re.MULTILINE)[0])

    def await_clean_end(self) -> int:
        status = self.process.wait(PATIENCE)
        eventually(lambda: self._traces() == self._before, "all that it made to be gone")
        return status


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""

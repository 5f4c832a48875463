"""A PostgreSQL on the loopback of the lab's device, which nothing else can reach."""

import os
import shutil
import signal
from pathlib import Path

from tests.live.lab import Lab
from tests.live.process import eventually, is_running

ABSENT = "PostgreSQL is not installed (`scripts/setup postgres` installs it)"

# It refuses to run as root.
_AS_NOBODY = "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"


def programs() -> Path | None:
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((initdb.parent for initdb in found), default=None)


def start(lab: Lab, folder: Path) -> str:
    """Returns its JDBC URL. `folder` has its programs."""
    data = lab.folder / "postgres"
    data.mkdir()
    shutil.chown(data, "nobody")
    lab.device.ip("link set lo up")
    settings = "-U", "pass", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"
    lab.device.run(*_AS_NOBODY, folder / "initdb", "-D", data, *settings)
    serve(lab, folder)
    return "jdbc:postgresql://127.0.0.1:5432/postgres?user=pass"


def serve(lab: Lab, folder: Path) -> None:
    data = lab.folder / "postgres"
    server = lab.device.start(*_AS_NOBODY, folder / "postgres", "-D", data, "-k", "")
    server.await_output("ready to accept connections")


def crash(lab: Lab) -> None:
    """It ends without a checkpoint, and recovers when it is served again."""
    record = lab.folder / "postgres/postmaster.pid"
    pid = int(record.read_text().split()[0])
    os.kill(pid, signal.SIGQUIT)
    eventually(lambda: not is_running(pid), "PostgreSQL to end")

"""A PostgreSQL on the loopback of the lab's device, which nothing else can reach."""

import shutil
from pathlib import Path

from tests.live.lab import Lab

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
    server = lab.device.start(*_AS_NOBODY, folder / "postgres", "-D", data, "-k", "")
    server.await_output("ready to accept connections")
    return "jdbc:postgresql://127.0.0.1:5432/postgres?user=pass"

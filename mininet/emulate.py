"""PASS in Mininet: tenants, an outside host, devices and a controller. `make emulate` runs this.

The emulation (`world.py`) lives in network and process namespaces of its own. However it ends, the
kernel removes all that it made, so Mininet's clean-up, which kills by name, is never needed. On the
machine itself there is only a temporary folder, and a loopback port that leads to the API.
"""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from topologies import TOPOLOGIES

# Debian's package of Mininet is for this one.
PYTHON = "/usr/bin/python3"
APART = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]


def become_root() -> None:
    print("emulate: Mininet needs root, for its network namespaces", file=sys.stderr)
    kept = [f"PATH={os.environ['PATH']}:/usr/sbin:/sbin", f"JAVA_HOME={os.getenv('JAVA_HOME', '')}"]
    try:
        os.execvp("sudo", ["sudo", "env", *kept, sys.executable, "-B", *sys.argv])
    except OSError:
        sys.exit("emulate: there is no sudo: run it as root")


def main() -> int:
    parser = argparse.ArgumentParser(description="PASS in Mininet")
    parser.add_argument("--topology", choices=TOPOLOGIES, default="one", help="how many devices")
    topology = parser.parse_args().topology
    if os.geteuid() != 0:
        become_root()

    with (
        tempfile.TemporaryDirectory(prefix="pass-emulate-") as folder,
        socket.create_server(("127.0.0.1", 0)) as door,
    ):
        # The engine must reach its files after it has dropped root.
        Path(folder).chmod(0o755)
        world = [PYTHON, "-B", str(Path(__file__).with_name("world.py"))]
        command = ["setpriv", "--pdeathsig", "KILL", *APART, *world]
        child = subprocess.Popen(
            [*command, topology, folder, str(door.fileno())], pass_fds=[door.fileno()]
        )
        # Ctrl-C is the world's: at the prompt it only ends the command that runs.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: child.kill())
        status = child.wait()
        return 0 if status == -signal.SIGKILL else status


if __name__ == "__main__":
    sys.exit(main())

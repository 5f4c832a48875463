"""The emulation itself. `emulate.py` starts it as the first process of new namespaces."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import network
from api import Failure, open_door
from mininet.cli import CLI
from mininet.log import setLogLevel
from programs import Programs, lack_of_bmv2
from topologies import TOPOLOGIES, Topology
from tour import Tour


def run(topology: Topology, folder: Path, door: socket.socket) -> None:
    # So that /sys shows this network's interfaces. Only this mount namespace sees it.
    subprocess.run(["mount", "-t", "sysfs", "sysfs", "/sys"], check=True)
    lack = lack_of_bmv2()
    print(topology.picture)
    if lack:
        print(f"Running on the soft target, and not on BMv2: {lack} (docs/p4.md).", flush=True)
    else:
        print("Each device is a P4 switch (BMv2) with an engine behind it.", flush=True)

    net, programs = network.build(topology), Programs(folder)
    api = programs.start_controller()
    for number, name in enumerate(topology.devices):
        enrolment = api("POST", "/devices", {"name": name})["token"]
        programs.start_device(name, number, enrolment, on_bmv2=not lack)
    tour = Tour(net, api, topology)
    tour.set_up(folder)
    print()
    tour.show()
    for name in [] if lack else topology.devices:
        split = programs.stats_of(name)["target"]
        alone, to_host = split["alone"], split["to_host"]
        print(f"\n  {name}: the switch settled {alone} frames, and {to_host} reached the engine")
    if sys.stdin.isatty():
        url = open_door(door)
        print(f"\nAPI    {url} (browse it at {url}/docs)\ntoken  {api.token}\nlogs   {folder}")
        print('\nTry "outside curl 10.1.0.2", "net" or "help". "exit" removes it all.', flush=True)
        setLogLevel("output")
        os.environ["HOME"] = str(folder)  # for the prompt's history
        CLI(net)


def main() -> int:
    topology, folder, door = sys.argv[1:]
    # The programs that `make` starts in the background have Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["no_proxy"] = "*"
    try:
        run(TOPOLOGIES[topology], Path(folder), socket.socket(fileno=int(door)))
    except KeyboardInterrupt:
        return 130
    except (Failure, OSError, subprocess.CalledProcessError) as failure:
        print(f"emulate: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

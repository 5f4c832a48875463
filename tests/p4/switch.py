"""BMv2, in a network namespace of a lab."""

import shutil
import signal

from demo.engine import REPOSITORY
from tests.live import lab as labs
from tests.live.lab import Host, Lab

PIPELINE = REPOSITORY / "build/share/pass/p4"
SERVER = "simple_switch_grpc"
GRPC_PORT = 9559
INSIDE, OUTSIDE, FUNCTION, TRACE = 1, 2, 3, 5
# A full-size frame with two tags, behind its metadata.
PORT_MTU, LINK_MTU = 1508, 1600

# BMv2 reads the state of its links in /sys, which would show those of the machine.
_WITH_OWN_SYS = ["unshare", "--mount", "sh", "-c", 'mount -t sysfs sysfs /sys && exec "$@"', "sh"]


def lack() -> str | None:
    """Why there can be no switch on this machine, if there cannot."""
    if not shutil.which(SERVER):
        return f"BMv2's {SERVER} is not on the PATH (docs/p4.md)"
    if not (PIPELINE / "pass.json").exists():
        return "the P4 program is not compiled: `make build-p4` needs p4c on the PATH (docs/p4.md)"
    return labs.lack()


def cable(host: Host, near: str, far: str, mtu: int) -> None:
    """A veth pair with both ends in `host`, and without offloads."""
    host.ip(f"link add {near} mtu {mtu} type veth peer name {far} mtu {mtu}")
    for end in (near, far):
        host.run("ethtool", "-K", end, "tx", "off", "rx", "off", "tso", "off", "gso", "off")
    host.ip(f"link set dev {near} up", f"link set dev {far} up")


class Switch:
    """It starts without a program. P4Runtime is at `address`, within `host`."""

    address = f"127.0.0.1:{GRPC_PORT}"

    def __init__(self, host: Host, interfaces: dict[int, str]) -> None:
        self.host, self._interfaces = host, interfaces
        host.ip("link set lo up")
        self.start()

    @classmethod
    def between(cls, lab: Lab) -> "Switch":
        """Between the lab's client and server. The engine's end of the link is `link`."""
        lab.set_offloads(False)
        cable(lab.device, "function", "link", LINK_MTU)
        return cls(lab.device, {INSIDE: "inside", OUTSIDE: "outside", FUNCTION: "function"})

    @classmethod
    def on_bench(cls, lab: Lab) -> "Switch":
        """With the far end of every port in its own namespace, for a test that plays them all:
        `to-inside`, `to-outside`, `link` and `trace`."""
        ends = {INSIDE: "to-inside", OUTSIDE: "to-outside", FUNCTION: "link", TRACE: "trace"}
        for port, far in ends.items():
            cable(lab.device, f"port{port}", far, PORT_MTU if port <= OUTSIDE else LINK_MTU)
        return cls(lab.device, {port: f"port{port}" for port in ends})

    def flags(self) -> tuple[str, ...]:
        """Those of an agent that is to drive it."""
        target = "--target", "bmv2", "--link", "link"
        return *target, "--switch", self.address, "--pipeline", str(PIPELINE)

    def start(self) -> None:
        ports = [
            word for port, name in self._interfaces.items() for word in ("-i", f"{port}@{name}")
        ]
        options = ["--no-p4", "--device-id", 1, *ports, "--", "--grpc-server-addr", self.address]
        self.process = self.host.start(*_WITH_OWN_SYS, SERVER, *options)
        self.host.await_listener(self.process, GRPC_PORT)

    def kill(self) -> None:
        self.process.signal(signal.SIGKILL)
        self.process.wait()

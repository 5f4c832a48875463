"""Three network namespaces in a row, for the live tests and the benchmark.

    client (eth0) ── (outside) device (inside) ── (eth0) server

Nothing passes the device until a program there forwards it. The namespaces have no names and no
other link: they vanish with their last process, however a run ends.
"""

import contextlib
import ctypes
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from demo.engine import RunError
from tests.live.process import PATIENCE, Process, eventually

CLIENT, CLIENT6 = "198.51.100.1", "2001:db8::1"
SERVER, SERVER6 = "10.1.0.2", "fd00:1::2"
# The server's other address, for a second tenant.
NEIGHBOUR = "10.2.0.2"
# Those of the frames that demo.packets builds.
CLIENT_MAC, SERVER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"

_AF_XDP = 44
_CLONE_NEWNET = 0x40000000
_OWN_NAMESPACE = "/proc/thread-self/ns/net"
_LIBC = ctypes.CDLL(None, use_errno=True)
_TOOLS = "ip", "nsenter", "ethtool", "curl", "nginx", "iperf3"

_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections CONNECTIONS; }
http {
    access_log access.log;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    scgi_temp_path .; uwsgi_temp_path .;
    sendfile on;
    keepalive_requests 100000000;
    server {
        listen 80 backlog=4096; listen [::]:80; root www;
        location /ten-a-connection/ { keepalive_requests 10; }
    }
}
"""


def lack(*more_tools: str) -> str | None:
    """Why there can be no lab on this machine, if there cannot."""
    if os.geteuid() != 0:
        return "network namespaces need root"
    if missing := [tool for tool in _TOOLS + more_tools if not shutil.which(tool)]:
        return f"{', '.join(missing)} not found (`scripts/setup lab` installs what is missing)"
    try:
        os.close(_new_namespace())
    except OSError as error:
        return f"cannot make a network namespace: {error.strerror}"
    return None


def lack_of_xdp() -> str | None:
    """Why a lab's device cannot run on AF_XDP, if it cannot."""
    try:
        socket.socket(_AF_XDP, socket.SOCK_RAW).close()
    except OSError as error:
        return f"cannot open an AF_XDP socket: {error.strerror}"
    return None


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextlib.contextmanager
def _excursion() -> Iterator[None]:
    """Brings this thread back to its namespace afterwards."""
    home = os.open(_OWN_NAMESPACE, os.O_RDONLY)
    try:
        yield
    finally:
        result = _LIBC.setns(home, _CLONE_NEWNET)
        os.close(home)
        _check(result)


def _new_namespace() -> int:
    with _excursion():
        _check(_LIBC.unshare(_CLONE_NEWNET))
        return os.open(_OWN_NAMESPACE, os.O_RDONLY)


class Host:
    """One namespace. Its programs and sockets end with the lab."""

    def __init__(self, name: str, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self._name, self._folder, self._cleanup = name, folder, cleanup
        self._started = itertools.count(1)
        self._namespace = _new_namespace()
        cleanup.callback(os.close, self._namespace)
        cleanup.callback(self._end_orphans)
        self.path = f"/proc/{os.getpid()}/fd/{self._namespace}"

    def _end_orphans(self) -> None:
        """An engine outlives a killed agent. Only what the lab has started can be in here."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if int(process.name) != os.getpid() and (process / "ns/net").samefile(self.path):
                    os.kill(int(process.name), signal.SIGKILL)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with _excursion():
            _check(_LIBC.setns(self._namespace, _CLONE_NEWNET))
            yield

    def command(self, *words: object) -> list[str]:
        return ["nsenter", f"--net={self.path}", *map(str, words)]

    def attempt(
        self, *words: object, stdin: str = "", patience: float = PATIENCE
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*words),
            input=stdin,
            capture_output=True,
            errors="replace",
            cwd=self._folder,
            timeout=patience,
        )

    def run(self, *words: object, stdin: str = "", patience: float = PATIENCE) -> str:
        """The output of a command that must succeed."""
        done = self.attempt(*words, stdin=stdin, patience=patience)
        if done.returncode != 0:
            output = (done.stdout + done.stderr)[-4000:]
            raise RunError(f"{words[0]} on the {self._name} gave {done.returncode}:\n{output}")
        return done.stdout

    def start(self, *words: object) -> Process:
        name = f"{self._name}-{next(self._started)}-{Path(str(words[0])).name}.out"
        process = Process(self.command(*words), self._folder / name)
        self._cleanup.callback(process.close)
        return process

    def ip(self, *commands: str) -> None:
        self.run("ip", "-batch", "-", stdin="\n".join(commands) + "\n")

    def set(self, setting: str, value: object) -> None:
        """Writes a file under this namespace's own /proc/sys/net."""
        with self.entered():
            Path("/proc/sys/net", setting).write_text(str(value))

    def own(self, made: socket.socket) -> socket.socket:
        made.settimeout(PATIENCE)
        return self._cleanup.enter_context(made)

    def socket(self, family: int = socket.AF_INET, kind: int = socket.SOCK_STREAM) -> socket.socket:
        with self.entered():
            return self.own(socket.socket(family, kind))

    def await_listener(self, process: Process, port: int) -> None:
        process.await_condition(
            lambda: self.run("ss", "-Hltn", f"sport = :{port}"), f"it listened on port {port}"
        )


class Lab(contextlib.AbstractContextManager["Lab"]):
    def __init__(self, offloads: bool = True, xdp: bool = False) -> None:
        """With `xdp`, a device here runs on AF_XDP."""
        self.xdp = xdp
        with contextlib.ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pass-")))
            # The engine must reach its files after it has dropped root.
            self.folder.chmod(0o755)
            self.client, self.device, self.server = (
                Host(name, self.folder, cleanup) for name in ("client", "device", "server")
            )
            self._cable()
            if not offloads:
                self.set_offloads(False)
            if xdp:
                self._keep_tags_in_frames()
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _cable(self) -> None:
        self.device.set("ipv6/conf/default/disable_ipv6", 1)
        for host, port, mac, addresses in (
            (self.client, "outside", CLIENT_MAC, [CLIENT, CLIENT6]),
            (self.server, "inside", SERVER_MAC, [SERVER, NEIGHBOUR, SERVER6]),
        ):
            host.set("ipv6/conf/default/accept_dad", 0)
            host.set("ipv6/conf/default/router_solicitations", 0)
            self.device.ip(
                f"link add {port} type veth peer name eth0 address {mac} netns {host.path}",
                f"link set {port} up",
            )
            host.ip(
                "link set lo up",
                "link set eth0 up",
                *(f"address add {address} dev eth0" for address in addresses),
                "route add 0.0.0.0/0 dev eth0",
                "route add ::/0 dev eth0",
            )
        self.await_carrier()

    def _ends(self) -> list[tuple[Host, str]]:
        ports = [(self.device, "outside"), (self.device, "inside")]
        return [(self.client, "eth0"), *ports, (self.server, "eth0")]

    def await_carrier(self) -> None:
        def is_up() -> bool:
            return all("state UP" in host.run("ip", "link", "show", n) for host, n in self._ends())

        eventually(is_up, "the links to come up")

    def set_offloads(self, on: bool) -> None:
        """Segmentation and checksums. Off, every frame is as it would be on a wire."""
        state = "on" if on else "off"
        for host, name in self._ends():
            features = [word for feature in ("tx", "rx", "tso", "gso") for word in (feature, state)]
            host.run("ethtool", "-K", name, *features)

    def _keep_tags_in_frames(self) -> None:
        features = "rxvlan off txvlan off rx-vlan-stag-hw-parse off tx-vlan-stag-hw-insert off"
        for host, name in self._ends():
            host.run("ethtool", "-K", name, *features.split())

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start_nginx(self, access_log: bool = True, connections: int = 1000) -> Process:
        """Serves the folder `www` on the server's port 80, and notes requests in `access.log`."""
        self.write("www/index.html", "hello\n")
        text = _NGINX if access_log else _NGINX.replace("access.log", "off")
        text = text.replace("CONNECTIONS", str(connections))
        configuration = self.write("nginx.conf", text)
        nginx = self.server.start("nginx", "-p", self.folder, "-c", configuration, "-e", "stderr")
        self.server.await_listener(nginx, 80)
        return nginx

    def start_iperf3(self, port: int = 5201) -> Process:
        iperf3 = self.server.start("iperf3", "--server", "--port", port)
        self.server.await_listener(iperf3, port)
        return iperf3

    def curl(self, url: str, *options: object) -> subprocess.CompletedProcess[str]:
        return self.client.attempt(*curl_command(url, *options))


def curl_command(url: str, *options: object) -> list[object]:
    """Heeds neither the user's .curlrc nor a proxy in the environment."""
    return ["curl", "-q", "--noproxy", "*", "--silent", "--show-error", "--fail", *options, url]

"""A TCP relay on the loopback of the lab's device, which can fall silent as a broken path does."""

import contextlib
import socket
import threading

from tests.live.lab import Host


class Relay:
    def __init__(self, host: Host, to_port: int) -> None:
        self._host, self._to = host, ("127.0.0.1", to_port)
        self._listener = host.socket()
        self._listener.settimeout(None)
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen()
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._cut, self._whole = threading.Event(), threading.Event()
        self._whole.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Neither end is told. Open connections stay silent for good, and new ones wait."""
        self._whole.clear()
        self._cut.set()

    def heal(self) -> None:
        self._cut = threading.Event()
        self._whole.set()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, far = self._host.own(self._listener.accept()[0]), self._host.socket()
                self._whole.wait()
                if far.connect_ex(self._to):
                    near.close()
                    continue
                for ends in (near, far), (far, near):
                    threading.Thread(target=_pump, args=(*ends, self._cut), daemon=True).start()


def _pump(source: socket.socket, sink: socket.socket, cut: threading.Event) -> None:
    with contextlib.suppress(OSError):
        while (data := source.recv(1 << 16)) and not cut.is_set():
            sink.sendall(data)
    if not cut.is_set():
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

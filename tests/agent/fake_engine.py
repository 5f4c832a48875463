"""An engine with only a control socket, which keeps to protocol/control.md and fails on demand.

In the folder $FAKE_FOLDER it appends each request to `requests`, and obeys `fault`, once: a file of
{"op": ..., "do": "refuse" | "die" | "hold" | "late"}. A held request goes on when `release`
appears, and a late one after the slow compile that this ends.
A rule file with the word "slow" compiles only once `release` appears, and one with "fatal" ends
it. A category "unknown" is refused, and the file `stats`, if there is one, has its counters.
With --target, the file `target` has changes to the settings that it gives the agent.
With the argument `function` it is an outside function of that engine.
"""

import argparse
import copy
import json
import os
import signal
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

Json = dict[str, Any]
FOLDER = Path(os.environ["FAKE_FOLDER"])
DEVICE: Json = {"linkControl": "allow", "otherFrames": "allow", "variables": {}}
EMPTY: Json = {
    "epoch": 0,
    "device": DEVICE,
    "tenants": {},
    "entries": {},
    "ruleSets": {},
    "datasets": {},
}
TARGET: Json = {
    "deadline": 500,
    "grace": 3000,
    "tcpTimeouts": {"new": 1, "established": 2, "closed": 3},
    "otherTimeouts": {"new": 4, "established": 5},
    "verifyChecksums": True,
    "vxlanPorts": [4789],
    "genevePorts": [6081],
    "teredoPorts": [3544],
    "flows": 65536,
}
SLOW_COMPILE_ENDED = threading.Event()


class RefusedError(Exception):
    pass


def note(request: Json) -> None:
    with (FOLDER / "requests").open("a") as requests:
        requests.write(json.dumps(request) + "\n")


def await_release() -> None:
    while not (FOLDER / "release").exists():
        time.sleep(0.01)


def obey_fault(op: str) -> None:
    try:
        fault = json.loads((FOLDER / "fault").read_text())
    except (OSError, ValueError):
        return
    if fault["op"] != op:
        return
    (FOLDER / "fault").unlink()
    if fault["do"] == "refuse":
        raise RefusedError("fid 0: not today")
    if fault["do"] == "die":
        os._exit(3)
    await_release()
    if fault["do"] == "late":
        SLOW_COMPILE_ENDED.wait()


class Engine:
    def __init__(self, target: str | None) -> None:
        changes = (
            json.loads((FOLDER / "target").read_text()) if (FOLDER / "target").exists() else {}
        )
        self.target = {"target": {"name": target, **TARGET, **changes}} if target else {}
        self.running = EMPTY
        self.prepared: Json | None = None
        self.compiled: set[str] = set()
        self.functions: dict[str, Json] = {}

    def status(self, _: Json) -> Json:
        functions = dict(self.functions)
        return {"format": 1, "epoch": self.running["epoch"], "functions": functions, **self.target}

    def stats(self, _: Json) -> Json:
        if (FOLDER / "stats").exists():
            return {"epoch": self.running["epoch"], **json.loads((FOLDER / "stats").read_text())}
        policies = [{"tenant": "acme", "policy": "web", "packets": 5, "bytes": 0}]
        return {"packets": 7, "dropped": {"drop.pfw": 2}, "policies": policies}

    def tables(self, _: Json) -> Json:
        bank = self.running
        lists = {name: list(bank[name].values()) for name in ("tenants", "entries")}
        document = {"format": 1, "device": bank["device"], **lists}
        return {"tables": document, **{key: bank[key] for key in ("epoch", "ruleSets", "datasets")}}

    def rules(self, request: Json) -> Json:
        lines = [line for file in request["files"] for line in file["text"].splitlines()]
        if "fatal" in lines:
            os._exit(3)
        if "slow" in lines:
            await_release()
        rejected = [f"rejected: {line}" for line in lines if line.startswith("bad")]
        if rejected and (request["strict"] or len(rejected) == len(lines)):
            raise RefusedError(rejected[0])
        self.compiled.add(request["digest"])
        if "slow" in lines:
            SLOW_COMPILE_ENDED.set()
        return {"loaded": len(lines) - len(rejected), "rejected": rejected}

    def dataset(self, request: Json) -> Json:
        if request["text"].startswith("bad"):
            raise RefusedError("line 1: expected better")
        self.compiled.add(request["digest"])
        return {"values": len(request["text"].splitlines())}

    def prepare(self, request: Json) -> Json:
        if request["epoch"] <= self.running["epoch"]:
            raise RefusedError("the epoch does not rise")
        bank = {name: copy.copy(part) for name, part in self.running.items()}
        bank["epoch"], bank["device"] = request["epoch"], request.get("device", bank["device"])
        for table, key, put, delete in (
            ("tenants", "id", "putTenants", "deleteTenants"),
            ("entries", "fid", "put", "delete"),
        ):
            for number in request.get(delete, []):
                del bank[table][number]
            bank[table] |= {item[key]: item for item in request.get(put, [])}
        for kind in "ruleSets", "datasets":
            named = bank[kind] | request.get(kind, {})
            bank[kind] = {name: digest for name, digest in named.items() if digest}
            for digest in set(bank[kind].values()) - self.compiled:
                raise RefusedError(f"no request has had the digest {digest}")
        for fid, entry in bank["entries"].items():
            if any("unknown" in step.get("categories", []) for step in entry["chain"]):
                raise RefusedError(f"fid {fid}: there is no such category")
        scopes = [json.dumps(tenant["scope"]) for tenant in bank["tenants"].values()]
        if len(set(scopes)) < len(scopes):
            raise RefusedError("a prefix of tenant 1 overlaps a prefix of tenant 2")
        self.prepared = bank
        return {"warnings": []}

    def flip(self, request: Json) -> Json:
        if not self.prepared or self.prepared["epoch"] != request["epoch"]:
            raise RefusedError("that epoch is not prepared")
        self.running, self.prepared = self.prepared, None
        self.compiled = {*self.running["ruleSets"].values(), *self.running["datasets"].values()}
        return {"epoch": request["epoch"]}

    def answer(self, line: bytes, stream: BinaryIO) -> Json:
        request = json.loads(line)
        for file in request.get("files", []):
            file["text"] = stream.read(file["size"]).decode()
        if "size" in request:
            request["text"] = stream.read(request["size"]).decode()
        if request["op"] != "status":
            note({**request, "functions": dict(self.functions)})
        try:
            obey_fault(request["op"])
            return {"ok": True, **getattr(self, request["op"])(request)}
        except RefusedError as error:
            return {"ok": False, "error": str(error)}

    def serve_control(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            for line in stream:
                connection.sendall(json.dumps(self.answer(line, stream)).encode() + b"\n")

    def serve_function(self, connection: socket.socket) -> None:
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid, name = struct.unpack("3i", peer)[0], connection.recv(64).decode()
        self.functions[name] = state = {"state": "up", "pid": pid}
        state["state"] = "hung" if connection.recv(64) else "down"
        connection.recv(64)


def listen(address: str, serve: Callable[[socket.socket], None]) -> None:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address.replace("@", "\0"))
    listener.listen()

    def serve_one(connection: socket.socket) -> None:
        with connection:
            try:
                serve(connection)
            except ConnectionError:
                return

    def accept() -> None:
        while True:
            threading.Thread(target=serve_one, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def run_engine() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in "--control", "--function-socket":
        parser.add_argument(flag, required=True)
    ports = parser.add_mutually_exclusive_group(required=True)
    ports.add_argument("--inside")
    ports.add_argument("--link")
    parser.add_argument("--target")
    options, _ = parser.parse_known_args()
    if options.inside == "missing":
        sys.exit("there is no interface missing")
    signals = {signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    engine = Engine(options.target)
    listen(options.function_socket, engine.serve_function)
    listen(options.control, engine.serve_control)
    while (number := signal.sigwait(signals)) != signal.SIGTERM:
        print(f"got {signal.Signals(number).name}", file=sys.stderr)
    note({"op": "drain", "functions": engine.functions})


def run_function() -> None:
    """SIGUSR1 makes the engine call it hung."""
    with socket.socket(socket.AF_UNIX) as engine:
        signal.signal(signal.SIGUSR1, lambda *_: engine.sendall(b"hang"))
        engine.connect(os.environ["PASS_FUNCTION_SOCKET"].replace("@", "\0"))
        engine.sendall(os.environ["PASS_FUNCTION_NAME"].encode())
        engine.recv(1)


if __name__ == "__main__":
    run_function() if sys.argv[1] == "function" else run_engine()

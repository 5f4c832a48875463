"""The plugin under a script, as fpga/tb/plugin/script.cpp has it, and its table writer."""

import contextlib
import json
import socket
import struct
import subprocess
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from demo.engine import BUILD, REPOSITORY, Json, RunError
from protocol.generate.registers.map import Map

WRITER = BUILD / "agent/release/card-tables"
MAP = Map.read(REPOSITORY / "protocol/registers.toml")
CONSTANT = {it.name: it.number for it in MAP.constants}
COMMAND = {it.name: it.number for it in MAP.commands}
REGISTERS = {f"{block.name}.{it.name}": it for block in MAP.blocks for it in block.registers}
DEADLINE = 100


def simulator(size: str = "") -> Path:
    """The sizes are in fpga/tb/plugin/bench.mk."""
    name = f"simulator-{size}" if size else "simulator"
    if not (program := BUILD / "fpga" / name / "bench").exists():
        raise RunError(f"{program} is missing: run `make -C fpga {name}`")
    return program


class Wire(IntEnum):
    INSIDE = 0
    OUTSIDE = 1
    LINK = 2
    TRACE = 3


class Message(NamedTuple):
    wire: Wire
    cycle: int
    data: bytes


class Registers:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))

    def read_word(self, offset: int) -> int:
        self.socket.sendall(struct.pack("<III", 0, CONSTANT["BASE"] + offset, 0))
        return int.from_bytes(self.socket.recv(4, socket.MSG_WAITALL), "little")

    def write_word(self, offset: int, word: int) -> None:
        self.socket.sendall(struct.pack("<III", 1, CONSTANT["BASE"] + offset, word))

    def __getitem__(self, name: str) -> int:
        it = REGISTERS[name]
        return sum(self.read_word(it.at + 4 * word) << 32 * word for word in range(it.words))

    def __setitem__(self, name: str, value: int) -> None:
        for word in range(REGISTERS[name].words):
            self.write_word(REGISTERS[name].at + 4 * word, value >> 32 * word & 0xFFFFFFFF)

    def command(self, name: str, slot: int = 0) -> bool:
        """Whether it was obeyed."""
        self["request.slot"], self["request.command"] = slot, COMMAND[name]
        if self["card.busy"]:
            raise RunError(f"{name} does not end")
        return not self["card.refused"]


class Card(contextlib.ExitStack):
    """`heard` has all that has left it, and `entered` the cycle of each frame's first beat."""

    def __init__(self, folder: Path, size: str = "") -> None:
        super().__init__()
        self.heard: list[Message] = []
        self.entered: list[int] = []
        self._epoch, self._lines = 0, ["entries 1"]
        self._simulator = self._start(simulator(size), folder / "card")
        self.idle(0)
        self._writer = self._start(WRITER, folder / "card")
        self.registers = Registers(folder / "card")
        self.enter_context(self.registers.socket)

    def _start(self, *command: Path) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return self.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))

    def ask(self, **request: Any) -> Json:
        assert self._writer.stdin and self._writer.stdout
        print(json.dumps(request), file=self._writer.stdin, flush=True)
        reply: Json = json.loads(self._writer.stdout.readline())
        if not reply["ok"]:
            raise RunError(reply["error"])
        return reply

    def reset(self, link_mtu: int = 16_000) -> None:
        long = {"new": 3_600_000, "established": 3_600_000}
        target: Json = {"deadline": DEADLINE, "grace": 0, "linkMtu": link_mtu}
        target |= {
            "tcpTimeouts": long | {"closed": 0},
            "otherTimeouts": long,
            "verifyChecksums": True,
        }
        target |= {"vxlanPorts": [4789], "genevePorts": [], "teredoPorts": []}
        self.ask(op="reset", target=target)

    def enforce(self, *entries: Json, **more: Any) -> None:
        """Makes these the entries, best first."""
        self._epoch += 1
        ranked = [{"fid": fid, "priority": fid + 1} | it for fid, it in enumerate(entries)]
        self.ask(op="tables", epoch=self._epoch, tables={"format": 1, "entries": ranked} | more)

    def outcomes(self) -> dict[str, int]:
        """Those that are not zero."""
        return {name: it for name, it in self.ask(op="outcomes")["outcomes"].items() if it}

    def tell(self, line: str) -> None:
        """It takes effect with the next `run` or `idle`."""
        self._lines.append(line)

    def send(self, wire: Wire, frames: Iterable[bytes]) -> None:
        self._lines += (f"send {wire} 0 {frame.hex()}" for frame in frames)

    def run(self, count: int, *wires: Wire) -> list[Message]:
        """Until that many have come on these wires, which it returns."""
        come = [
            it
            for it in self._play(f"run {sum(1 << it for it in wires)} {count}")
            if it.wire in wires
        ]
        if len(come) < count:
            raise RunError(f"only {len(come)} of {count} have come on {wires}")
        return come

    def idle(self, cycles: int) -> list[Message]:
        """Returns all but the trace."""
        return [it for it in self._play(f"idle {cycles}") if it.wire != Wire.TRACE]

    def _play(self, last: str) -> list[Message]:
        assert self._simulator.stdin and self._simulator.stdout
        print(*self._lines, last, sep="\n", file=self._simulator.stdin, flush=True)
        self._lines, before = [], len(self.heard)
        for line in iter(self._simulator.stdout.readline, "done\n"):
            match line.split():
                case ["entry", wire, cycle]:
                    self.entered += [int(cycle)] * (int(wire) != Wire.LINK)
                case [wire, cycle, data] if wire.isdigit():
                    self.heard.append(Message(Wire(int(wire)), int(cycle), bytes.fromhex(data)))
                case _:
                    raise RunError(f"the simulator says: {line}")
        return self.heard[before:]

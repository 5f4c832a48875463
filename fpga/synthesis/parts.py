"""Synthesizes a design in parts, and joins their netlists.

Yosys walks the whole design for each of its memories, and the plugin has over 4,000. So each of
PARTS is mapped once, by itself, and stands as a black box in the others. Nothing is optimised
across the cuts, but paths are followed across them.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from .netlist import Cell

PARTS = [
    "pass_judge",
    "pass_parse",
    "pass_classify",
    "pass_reorder",
    "pass_counters",
    "pass_entry_group",
    "pass_scope_group",
]
MAP = (
    # Slow wires make few levels the goal. Else every path is padded up to the slowest carry.
    "scratchpad -set synth_xilinx.abc9.W 5000; "
    "synth_xilinx -family xcup -uram -flatten -nodsp -nowidelut -noiopad -noclkbuf"
)

# A net's number, or a constant such as "0".
Bit = int | str


@dataclass
class Netlist:
    cells: list[Cell]
    names: dict[str, list[Bit]] = field(default_factory=dict)


@dataclass
class Yosys:
    program: str
    sources: list[str]
    # It sees only relative paths.
    into: Path

    def run(self, script: str, log: Path) -> None:
        command = [self.program, "-q", "-l", str(log), "-p", script]
        if subprocess.run(command, capture_output=True).returncode:
            sys.exit(f"synthesis: Yosys has failed; see {log}")

    def defaults(self, module: str) -> dict[str, str]:
        source = next(Path(it) for it in self.sources if Path(it).stem == module)
        return dict(re.findall(r"parameter [^=]*?(\w+) *= *([\w']+)", source.read_text()))

    def map(self, top: str) -> Any:
        """At its default sizes. A netlist is kept for as long as its design stays the same."""
        design, mapped, log = (self.into / f"{top}.{it}" for it in ("il", "json", "log"))
        boxes = " ".join(f"--blackboxed-module {part}" for part in PARTS if part != top)
        read = f"read_slang --threads 1 --top {top} {boxes} {' '.join(self.sources)}"
        before = design.read_text() if design.exists() else ""
        self.run(f"{read}; write_verilog -noattr {design}", log)
        design.write_text(f"// {MAP}\n{design.read_text()}")
        if design.read_text() != before or not mapped.exists():
            mapped.unlink(missing_ok=True)
            sizes = "".join(f" -unset {name}" for part in PARTS for name in self.defaults(part))
            self.run(
                f"{read}; setparam{sizes} t:pass_*; {MAP} -top {top}; write_json {mapped}", log
            )
        return json.loads(mapped.read_text())["modules"][top]


def joined(top: str, modules: dict[str, Any]) -> Netlist:
    """With the cells of each part in the place of its black box."""
    whole, numbers = Netlist([]), count()
    # Where a part's output is one of its inputs, another output or a constant.
    same: dict[Bit, Bit] = {}

    def place(module: Any, path: str, outer: dict[str, list[Bit]]) -> None:
        own: dict[Bit, Bit] = {}
        ports = sorted(module["ports"].items(), key=lambda it: it[1]["direction"])
        for name, port in ports:
            for inner, bit in zip(port["bits"], outer.get(name, []), strict=False):
                if isinstance(inner, str) or inner in own:
                    same[bit] = own.get(inner, inner)
                else:
                    own[inner] = bit

        def renamed(bits: list[Bit]) -> list[Bit]:
            return [it if isinstance(it, str) else own.setdefault(it, next(numbers)) for it in bits]

        for name, cell in module["cells"].items():
            connections = {port: renamed(bits) for port, bits in cell["connections"].items()}
            if cell["type"] in PARTS:
                place(modules[cell["type"]], f"{path}{name}.", connections)
            else:
                kept = {it: cell[it] for it in ("type", "port_directions")}
                whole.cells.append(kept | {"connections": connections})
        for name, net in module["netnames"].items():
            if not net["hide_name"]:
                whole.names[path + name] = renamed(net["bits"])

    def resolved(bit: Bit) -> Bit:
        return resolved(same[bit]) if bit in same else bit

    place(modules[top], "", {})
    for cell in whole.cells:
        for bits in cell["connections"].values():
            bits[:] = map(resolved, bits)
    return whole

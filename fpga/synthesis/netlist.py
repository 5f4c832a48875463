"""Reads a netlist of UltraScale+ cells: its size, and how deep its logic is."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

# The LUTs that a cell takes, if it is not a plain LUT.
MEMORY_LUTS = {
    **dict.fromkeys(["SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
    **dict.fromkeys(["RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S"], 8),
    **dict.fromkeys(["RAM32X16DR8", "RAM64X8SW"], 8),
}
PLAIN_LUT = re.compile(r"LUT\d|INV")
CLOCKED = re.compile(r"FD[RSCP]E|RAMB\d\dE2|URAM288")

Cell = dict[str, Any]


class Size(NamedTuple):
    luts: int
    flip_flops: int
    brams: float
    urams: int


class Depth(NamedTuple):
    """The most of each that lies on any one path to a net, so not always on the same path."""

    levels: int = 0
    chains: int = 0
    carry_bits: int = 0


def luts_of(kind: str) -> int:
    return 1 if PLAIN_LUT.fullmatch(kind) else MEMORY_LUTS.get(kind, 0)


def nets_of(cell: Cell, direction: str) -> Iterator[tuple[str, int]]:
    for port, nets in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from ((port, net) for net in nets if isinstance(net, int))


def sources_of(cell: Cell, port: str, net: int) -> Iterator[tuple[str, int]]:
    """The inputs that reach this output within a cycle."""
    kind = cell["type"]
    for name, nets in cell["connections"].items():
        if cell["port_directions"][name] != "input":
            continue
        if kind.startswith("CARRY") and name in ("S", "DI"):
            nets = nets[: cell["connections"][port].index(net) + 1]
        elif kind in MEMORY_LUTS:
            # Only the address that the output is read by.
            own = {"DPO": "DPRA", "SPO": "A"}.get(port, "ADDR" + port[-1] if "DO" in port else "A")
            if not name.startswith(own):
                continue
        yield from ((name, source) for source in nets if isinstance(source, int))


def depths_of(cells: list[Cell]) -> dict[int, Depth]:
    drivers = {
        net: (cell, port)
        for cell in cells
        if not CLOCKED.fullmatch(cell["type"])
        for port, net in nets_of(cell, "output")
    }

    @cache
    def depth_of(net: int) -> Depth:
        if net not in drivers:
            return Depth()
        cell, port = drivers[net]
        kind = cell["type"]
        is_carry = kind.startswith("CARRY")
        if not (is_carry or luts_of(kind) or kind.startswith("MUXF")):
            sys.exit(f"synthesize: the delay of a {kind} is not known")
        paths = [Depth()]
        for name, source in sources_of(cell, port, net):
            levels, chains, bits = depth_of(source)
            if is_carry:
                bits += cell["connections"][port].index(net) + 1
                chains += name in ("S", "DI") or chains == 0
            paths.append(Depth(levels + bool(luts_of(kind)), chains, bits))
        return Depth(*map(max, zip(*paths, strict=True)))

    return {net: depth_of(net) for net in drivers}


def size_of(cells: list[Cell]) -> Size:
    kinds = Counter(cell["type"] for cell in cells)
    return Size(
        sum(luts_of(kind) * count for kind, count in kinds.items()),
        sum(count for kind, count in kinds.items() if kind.startswith("FD")),
        kinds["RAMB36E2"] + kinds["RAMB18E2"] / 2,
        kinds["URAM288"],
    )

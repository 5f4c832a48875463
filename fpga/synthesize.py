"""Maps modules to UltraScale+ cells with Yosys, and reports their size and logic depth.

Nothing is placed or routed, so depth stands in for timing. A module's row includes its submodules.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

MOST_LEVELS = 8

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


def synthesize(yosys: str, top: str, sources: list[str], sizes: list[str], into: Path) -> Any:
    netlist, log = into / f"{top}.json", into / f"{top}.log"
    script = (
        f"read_slang --threads 1 --top {top} {' '.join(f'-G {size}' for size in sizes)} "
        f"{' '.join(sources)}; "
        # Slow wires make few levels the goal. Else every path is padded up to the slowest carry.
        "scratchpad -set synth_xilinx.abc9.W 5000; "
        "synth_xilinx -family xcup -uram -flatten -nodsp -nowidelut -noiopad -noclkbuf "
        f"-top {top}; write_json {netlist}"
    )
    if subprocess.run([yosys, "-q", "-l", log, "-p", script], capture_output=True).returncode:
        sys.exit(f"synthesize: Yosys failed on {top}; see {log}")
    return json.loads(netlist.read_text())["modules"][top]


def report(top: str, module: Any) -> bool:
    """Prints the module's row, and the registers behind its paths that are too deep."""
    cells = list(module["cells"].values())
    kinds = Counter(cell["type"] for cell in cells)
    depths = depths_of(cells)
    row = [
        sum(luts_of(kind) * count for kind, count in kinds.items()),
        sum(count for kind, count in kinds.items() if kind.startswith("FD")),
        kinds["RAMB36E2"] + kinds["RAMB18E2"] / 2,
        kinds["URAM288"],
        *map(max, zip(Depth(), *depths.values(), strict=True)),
    ]
    print(f"| `{top}` | " + " | ".join(f"{number:,g}" for number in row) + " |", flush=True)

    too_deep = {net for net, depth in depths.items() if depth.levels > MOST_LEVELS}
    ends = set(too_deep)
    for cell in cells:
        if any(net in too_deep for _, net in nets_of(cell, "input")):
            ends.update(net for _, net in nets_of(cell, "output"))
    for name, wire in module["netnames"].items():
        if not wire["hide_name"] and ends.intersection(wire["bits"]):
            print(f"{top}: more than {MOST_LEVELS} LUT levels lead to {name}", file=sys.stderr)
    return not too_deep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yosys", required=True)
    parser.add_argument("--into", type=Path, required=True, help="a relative path, for netlists")
    parser.add_argument("--top", action="append", required=True)
    parser.add_argument("--set", action="append", default=[], metavar="PARAMETER=VALUE")
    parser.add_argument("sources", nargs="+")
    arguments = parser.parse_args()
    arguments.into.mkdir(parents=True, exist_ok=True)
    sys.setrecursionlimit(10_000)

    print("| module | LUT | FF | BRAM | URAM | LUT levels | carry chains in series | carry bits |")
    print("|---" * 8 + "|")
    fits = True
    for top in arguments.top:
        module = synthesize(arguments.yosys, top, arguments.sources, arguments.set, arguments.into)
        fits &= report(top, module)
    sys.exit(not fits)


if __name__ == "__main__":
    main()

"""Prints a row for the plugin and for each of its parts, and fails if it is too large or too deep.

Nothing is placed or routed, so depth stands in for timing. A module's row includes its submodules.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .netlist import Depth, Size, depths_of, nets_of, size_of
from .parts import PARTS, Netlist, Yosys, joined

TOP = "pass_plugin"
MOST_LEVELS = 8
U250 = Size(luts=1_728_000, flip_flops=3_456_000, brams=2_688, urams=1_280)
MOST_LUTS, MOST_URAMS = 0.2 * U250.luts, 0.4 * U250.urams


def report(top: str, netlist: Netlist) -> bool:
    """Prints the module's row, and the registers behind its paths that are too deep."""
    depths = depths_of(netlist.cells)
    row = [*size_of(netlist.cells), *map(max, zip(Depth(), *depths.values(), strict=True))]
    print(f"| `{top}` | " + " | ".join(f"{number:,g}" for number in row) + " |", flush=True)

    too_deep = {net for net, depth in depths.items() if depth.levels > MOST_LEVELS}
    ends = set(too_deep)
    for cell in netlist.cells if too_deep else []:
        if any(net in too_deep for _, net in nets_of(cell, "input")):
            ends.update(net for _, net in nets_of(cell, "output"))
    for name, bits in netlist.names.items():
        if ends.intersection(bits):
            print(f"{top}: more than {MOST_LEVELS} LUT levels lead to {name}", file=sys.stderr)
    return not too_deep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yosys", required=True)
    parser.add_argument("--into", type=Path, required=True, help="a relative path, for netlists")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("sources", nargs="+")
    arguments = parser.parse_args()
    arguments.into.mkdir(parents=True, exist_ok=True)
    sys.setrecursionlimit(10_000)

    yosys, tops = Yosys(arguments.yosys, arguments.sources, arguments.into), [*PARTS, TOP]
    sizes = yosys.defaults(TOP)
    for part in PARTS:
        if any(sizes.get(name, it) != it for name, it in yosys.defaults(part).items()):
            sys.exit(f"synthesis: {part} is mapped by itself, so it needs the sizes of {TOP}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        modules = dict(zip(tops, pool.map(yosys.map, tops), strict=True))
    print("| module | LUT | FF | BRAM | URAM | LUT levels | carry chains in series | carry bits |")
    print("|---" * 8 + "|")
    netlists = {top: joined(top, modules) for top in tops}
    is_shallow = [report(top, netlist) for top, netlist in netlists.items()]
    size = size_of(netlists[TOP].cells)
    shares = (f"{used / there:.0%}" for used, there in zip(size, U250, strict=True))
    print(f"| of a U250 | {' | '.join(shares)} | | | |")
    if size.luts > MOST_LUTS or size.urams > MOST_URAMS:
        sys.exit("synthesis: the plugin has more than 20% of a U250's LUTs or 40% of its URAM")
    sys.exit(not all(is_shallow))


main()

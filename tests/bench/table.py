"""The one table in which all results are shown."""

from collections.abc import Sequence
from typing import NamedTuple


class Row(NamedTuple):
    """Two figures, and how many times better the second is."""

    measure: str
    baseline: str
    result: str
    gain: float | None
    note: str = ""
    target: str = ""
    met: bool | None = None

    def aiming_at(self, gain: float, valid: bool = True) -> "Row":
        """With a least gain as its target. A row that is not `valid` misses it at any gain."""
        met = None if self.gain is None else valid and self.gain >= gain
        return self._replace(target=f"{gain:g}x", met=met)


def render(rows: list[Row]) -> str:
    lines = [("measure", "baseline", "PASS", "gain", "target", "", "")]
    for row in rows:
        gain = "" if row.gain is None else f"{row.gain:.2f}x"
        met = {True: "met", False: "MISSED", None: ""}[row.met]
        lines.append((row.measure, row.baseline, row.result, gain, row.target, met, row.note))
    return aligned(lines)


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

"""The one table in which all results are shown."""

from typing import NamedTuple


class Row(NamedTuple):
    """Two figures, and how many times better the second is."""

    measure: str
    baseline: str
    result: str
    gain: float | None
    note: str = ""


def render(rows: list[Row]) -> str:
    lines = [("measure", "baseline", "PASS", "gain", "")]
    for row in rows:
        gain = "" if row.gain is None else f"{row.gain:.2f}x"
        lines.append((row.measure, row.baseline, row.result, gain, row.note))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

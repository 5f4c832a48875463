"""The results as an SVG image, which follows the reader's light or dark theme."""

import math
from collections.abc import Iterator
from html import escape

from demo.engine import RunError
from tests.bench import report, stages
from tests.bench.results import Results
from tests.bench.stages import Shares
from tests.bench.table import Row

_WIDTH, _MARGIN, _LEFT, _SPAN = 860, 20, 280, 510
_LINE, _BAR = 26, 16
_SERIAL = "#f4d58d", "#e8913a", "#b5651d", "#d1495b", "#e8b4bc", "#8d6a9f"
_PARALLEL, _READ = ("#3b82d6", "#9cc7f5"), "#a8b1bb"
_STYLE = """
svg { font: 13px system-ui, sans-serif }
.page { fill: #fff } text { fill: #1f2328 } .quiet { fill: #59636e }
.grid { stroke: #d8dee4 } .mark { stroke: #1f2328; stroke-width: 2 }
.title { font-size: 15px; font-weight: 600 } .end { text-anchor: end }
.middle { text-anchor: middle } text.within { fill: #000; font-size: 11px; text-anchor: middle }
@media (prefers-color-scheme: dark) {
  .page { fill: #0d1117 } text { fill: #f0f6fc } .quiet { fill: #9198a1 }
  .grid { stroke: #30363d } .mark { stroke: #f0f6fc }
}
"""


def render(results: Results) -> str:
    gains = [row for row in report.against_suricata(results) if row.gain]
    shares = report.shares(results)
    if not gains and not shares:
        raise RunError(f"{results.path} has nothing to plot: run race, scaling or own first")
    shapes: list[str] = []
    top = 0
    if gains:
        shapes += _gains(gains, top)
        top += (len(gains) + 4) * _LINE
    if shares:
        shapes += _stages(shares, top)
        top += (len(shares) + 4) * _LINE
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {top}" width="{_WIDTH}">'
    title = "<title>PASS's speed against Suricata's, and where its time goes</title>"
    page = '<rect class="page" width="100%" height="100%" rx="6"/>'
    return "\n".join([head, title, f"<style>{_STYLE}</style>", page, *shapes, "</svg>\n"])


def _gains(rows: list[Row], top: int) -> Iterator[str]:
    targets = [float(row.target.rstrip("x") or 0) for row in rows]
    most = math.ceil(max(1, *targets, *(row.gain or 0 for row in rows)))
    unit, first, last = _SPAN / most, top + 2.7 * _LINE, top + (len(rows) + 2.7) * _LINE
    yield from _heading(top, "Times Suricata's speed", "Per core, unless it says otherwise.")
    if any(targets):
        yield _line(_LEFT + _SPAN - 48, top + 2 * _LINE - 13, top + 2 * _LINE + 3, "mark")
        yield _text(_LEFT + _SPAN, top + 2 * _LINE, "target", "quiet end")
    for tick in range(0, most + 1, math.ceil(most / 12)):
        yield _line(_LEFT + tick * unit, first - 4, last - 4, "grid")
        yield _text(_LEFT + tick * unit, last + 12, f"{tick}\u00d7", "quiet middle")
    for index, (row, target) in enumerate(zip(rows, targets, strict=True)):
        y, gain = first + index * _LINE, row.gain or 0
        name = row.measure.replace(", Gbit per CPU-second", "").replace(" Gbit/s on", "")
        yield _text(_LEFT - 10, y + 13, name, "end")
        yield _box(_LEFT, y, gain * unit, _PARALLEL[0])
        yield _text(_WIDTH - _MARGIN, y + 13, f"{gain:.1f}\u00d7", "end")
        if target:
            yield _line(_LEFT + target * unit, y - 3, y + _BAR + 3, "mark")


def _stages(workloads: dict[str, Shares], top: int) -> Iterator[str]:
    names = stages.names(workloads)
    colours = {"read": _READ, **dict(zip(stages.ON_ANY_CORE, _PARALLEL, strict=True))}
    serial = [name for name in names if name not in colours]
    colours |= {name: _SERIAL[index % len(_SERIAL)] for index, name in enumerate(serial)}
    names.sort(key=lambda name: name in stages.ON_ANY_CORE)
    yield from _heading(top, "Where one worker's time goes", "Percent. Blue runs on any core.")
    for index, (workload, shares) in enumerate(workloads.items()):
        x, y = float(_LEFT), top + (index + 2.7) * _LINE
        yield _text(_LEFT - 10, y + 13, workload, "end")
        for name in names:
            share = shares.get(name, 0)
            yield _box(x, y, share * _SPAN, colours[name])
            if share >= 0.035:
                yield _text(x + share * _SPAN / 2, y + 12, f"{share * 100:.0f}", "within")
            x += share * _SPAN
    for index, name in enumerate(names):
        x, y = _LEFT + index * _SPAN / len(names), top + 2 * _LINE
        yield _box(x, y - 13, 10, colours[name]) + _text(x + 15, y, name, "quiet")


def _heading(top: int, title: str, remark: str) -> Iterator[str]:
    yield _text(_MARGIN, top + 1.2 * _LINE, title, "title")
    yield _text(_MARGIN, top + 2 * _LINE, remark, "quiet")


def _text(x: float, y: float, words: str, style: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(words)}</text>'


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{_BAR}" fill="{colour}"/>'


def _line(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" class="{style}"/>'

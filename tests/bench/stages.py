"""Where one worker's time goes, from `stage_seconds` in the engine's summary."""

from collections.abc import Iterator

from tests.bench import table
from tests.bench.runs import Run
from tests.bench.table import Row

Shares = dict[str, float]

# Any other stage counts as serial within a flow, also one that is new.
ON_ANY_CORE = "scan", "confirm"
_SERIAL_AT_MOST = 0.10


def shares(run: Run) -> Shares:
    [worker] = run.summary["workers"]
    total = sum(worker["stage_seconds"].values())
    return {stage: seconds / total for stage, seconds in worker["stage_seconds"].items() if seconds}


def serial_rows(elephant: Shares) -> Iterator[Row]:
    """What limits one flow's gain from more cores. Reading a capture is no part of it."""
    work = {stage: share for stage, share in elephant.items() if stage != "read"}
    serial = [stage for stage in work if stage not in ON_ANY_CORE]
    for which, stages in ("track and commit", ["track", "commit"]), ("all stages", serial):
        parts = {stage: work.get(stage, 0) / sum(work.values()) for stage in stages}
        total = sum(parts.values())
        note = ", ".join(f"{stage} {share:.1%}" for stage, share in parts.items())
        row = Row(f"elephant, serial share: {which}", "", f"{total:.1%}", None, note)
        yield row._replace(target=f"<={_SERIAL_AT_MOST:.0%}", met=total <= _SERIAL_AT_MOST)


def names(workloads: dict[str, Shares]) -> list[str]:
    return list(dict.fromkeys(stage for each in workloads.values() for stage in each))


def render(workloads: dict[str, Shares]) -> str:
    stages = names(workloads)
    lines = [["where one worker's time goes, %", *stages]]
    for name, each in workloads.items():
        lines.append([name, *(f"{each.get(stage, 0) * 100:.1f}" for stage in stages)])
    return table.aligned(lines)

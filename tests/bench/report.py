"""The text that is printed from the results."""

from collections.abc import Iterator

from tests.bench import hyperscan, own, race, scaling, stages, startup, table
from tests.bench.results import Results
from tests.bench.stages import Shares
from tests.bench.table import Row

# The targets are set for these alone.
STANDARD_RULES = "ET Open"


def against_suricata(results: Results) -> list[Row]:
    """The rows that compare speed on captures."""
    races = [row for part in ("race", "race-workers") for row in race.speed(results.of(part))]
    return _aimed(results, races + list(own.rows(results.of("own") | results.of("snort"))))


def shares(results: Results) -> dict[str, Shares]:
    measured = results.of("scaling") | results.of("own") | results.of("snort")
    return {name: each["stages"] for name, each in measured.items()}


def render(results: Results) -> str:
    rows = against_suricata(results) + _aimed(results, list(_others(results)))
    rules = f"{' and '.join(sorted(results.rule_sets()))}, unless a row names other rules"
    sections = ["\n".join([rules, *results.conditions()]), table.render(rows)]
    if judged := [row.met for row in rows if row.met is not None]:
        sections.append(f"{sum(judged)} of {len(judged)} targets met")
    if by_stage := shares(results):
        sections.append(stages.render(by_stage))
    return "\n\n".join(sections)


def _others(results: Results) -> Iterator[Row]:
    races, on_workers = results.of("race"), results.of("race-workers")
    yield from hyperscan.rows(results.of("hyperscan"), races)
    yield from scaling.rows(results.of("scaling"))
    if elephant := results.of("scaling").get("elephant"):
        yield from stages.serial_rows(elephant["stages"])
    yield from own.growth_rows(results.of("flows"))
    yield from race.memory(races)
    yield from race.memory(on_workers)
    yield from startup.rows(results.of("startup") | results.of("edit"), races or on_workers)
    for part in "inline", "offload", "control", "plan":
        for each in results.of(part).values():
            yield from (Row(**row) for row in each["rows"])


def _aimed(results: Results, rows: list[Row]) -> list[Row]:
    if results.rule_sets() == {STANDARD_RULES}:
        return rows
    return [row._replace(target="", met=None) for row in rows]

"""Alerts go into a fake engine's log, and come out at a fake controller."""

import json
from collections import Counter
from collections.abc import Iterable

from demo.engine import Json
from tests.agent.controller import Peer
from tests.agent.site import Site

# By tenant, policy and name.
Totals = Counter[tuple[str | None, str | None, str]]


def alerts(marks: Iterable[object], owner: Json | None = None, padding: int = 0) -> str:
    """`owner` is a tenant of the engine's tables."""
    own = {"tenant": owner["name"], "generation": owner["generation"]} if owner else {}
    events = ({"event_type": "alert", "mark": n, "x": "x" * padding, "pass": own} for n in marks)
    return "".join(json.dumps(event) + "\n" for event in events)


def log(site: Site, text: str | bytes, name: str = "eve.json") -> None:
    (site.state / "log").mkdir(exist_ok=True)
    with (site.state / "log" / name).open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def collect(peer: Peer, last: object) -> list[tuple[object, str | None]]:
    """Stores alerts up to the one with that mark. Returns the marks, each with its tenant."""
    got: list[tuple[object, str | None]] = []
    while not got or got[-1][0] != last:
        batch = peer.expect("alerts")["alerts"]
        got += [(alert["event"]["mark"], alert.get("tenant")) for alert in batch]
        peer.send("stored", number=batch[-1]["number"])
    return got


def marks(peer: Peer, last: object) -> list[object]:
    return [mark for mark, _ in collect(peer, last)]


def tally(peer: Peer, totals: Totals, **wanted: int) -> Totals:
    """Counts deltas until the device's own counters are as wanted."""
    while any(totals[None, None, name] < count for name, count in wanted.items()):
        deltas = peer.expect("deltas")
        for row in deltas["counters"]:
            for name, growth in row["add"].items():
                totals[row.get("tenant"), row.get("policy"), name] += growth
        peer.send("counted", number=deltas["number"])
    return totals

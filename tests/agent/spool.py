"""Alerts go into a fake engine's log, and come out at a fake controller."""

import json


def alerts(marks, owner=None, padding=0):
    """`owner` is a tenant of the engine's tables."""
    own = {"tenant": owner["name"], "generation": owner["generation"]} if owner else {}
    events = ({"event_type": "alert", "mark": n, "x": "x" * padding, "pass": own} for n in marks)
    return "".join(json.dumps(event) + "\n" for event in events)


def log(site, text, name="eve.json"):
    (site.state / "log").mkdir(exist_ok=True)
    with (site.state / "log" / name).open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def collect(peer, last):
    """Stores alerts up to the one with that mark. Returns the marks, each with its tenant."""
    got = []
    while not got or got[-1][0] != last:
        batch = peer.expect("alerts")["alerts"]
        got += [(alert["event"]["mark"], alert.get("tenant")) for alert in batch]
        peer.send("stored", number=batch[-1]["number"])
    return got


def marks(peer, last):
    return [mark for mark, _ in collect(peer, last)]


def tally(peer, totals, **wanted):
    """Counts deltas until the device's own counters are as wanted."""
    while any(totals[None, None, name] < count for name, count in wanted.items()):
        deltas = peer.expect("deltas")
        for row in deltas["counters"]:
            for name, growth in row["add"].items():
                totals[row.get("tenant"), row.get("policy"), name] += growth
        peer.send("counted", number=deltas["number"])
    return totals

"""What a released controller has stored opens whole.

A folder in `released/` has that release's databases, less the authority's key, and its replies.
"""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from tests.control.api import Api
from tests.control.site import Controller

# The operator's, in each of them.
TOKEN = "pass_" + "0" * 64


def holds(found, stored):
    """Replies may gain members."""
    if isinstance(stored, dict):
        return all(name in found and holds(found[name], it) for name, it in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


@pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("released/*")), ids=lambda it: it.name
)
def test_its_data_opens_whole(lab, release):
    data = lab.folder / "controller-0"
    data.mkdir(mode=0o700)
    for dump in release.glob("*.sql"):
        with contextlib.closing(sqlite3.connect(data / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())

    controller = Controller(lab, 0, None, "--alert-days", 36500)
    api = Api(lab.device, controller.port, TOKEN)
    replies = json.loads((release / "replies.json").read_text())
    assert api.get("/tenants/acme/counters")["totals"] == replies.pop("totals")
    for route, stored in replies.items():
        assert holds(api.get(route), stored), route
    assert api.put("/tenants/acme/variables", {"HTTP_PORTS": "82"})["revision"] > 1
